"""Minimal pairs: the `Pairs` type, and building, storing and loading datasets of them."""
