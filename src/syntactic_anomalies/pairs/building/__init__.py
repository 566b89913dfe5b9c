"""`build` and `perturb`: from a corpus to pairs."""
