"""Pairs and labelled sentences from other people's tables."""
