"""The probes: the paper's MLP, and logistic regression."""
