"""Stored results in, a page with plots and tables out. Nothing here computes a statistic.

The package is not called `report`, because importing it would hide the function `sa.report`.
"""
