"""Predictions in, metrics and their intervals out, in plain NumPy."""
