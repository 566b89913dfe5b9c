"""Stress tests and a model's answers in, measurements out."""
