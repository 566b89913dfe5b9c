"""Measurements, and the folder that holds them."""
