"""The analyses of `probe`. Each is one file, listed in `catalogue.py`."""
