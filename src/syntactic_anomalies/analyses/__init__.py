"""The analyses of `probe`, which `catalogue.py` lists."""
