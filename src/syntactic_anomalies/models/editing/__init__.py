"""Changing a model's states while it runs: swaps at one token, and erasers at every token."""
