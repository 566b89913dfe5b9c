"""`ProbeTrainer`, and the functions behind the commands that run models."""
