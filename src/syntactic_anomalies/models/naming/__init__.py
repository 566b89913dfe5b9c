"""Naming a model without loading it: its files, revision and checkpoints."""
