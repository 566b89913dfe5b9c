"""Numbers in place of the figures that have a zero denominator.

A published metric carries this file with it, so it imports nothing from the package.
"""

import warnings
from numbers import Real
from typing import Any


def fill_undefined(figures: dict[str, Any], zero_division: float | str | None) -> dict[str, Any]:
    """`zero_division` is scikit-learn's: 0, 1, NaN, or "warn" for 0 and a warning."""
    if zero_division is None:
        return figures
    value = 0 if zero_division == "warn" else zero_division
    if not (isinstance(value, Real) and (value in (0, 1) or value != value)):
        raise ValueError(f'zero_division is 0, 1, float("nan") or "warn", not {zero_division!r}.')
    filled = dict(figures)
    for name, figure in figures.items():
        if isinstance(figure, dict):
            filled[name] = fill_undefined(figure, zero_division)
        elif figure is None:
            filled[name] = float(value)
            if zero_division == "warn":
                warnings.warn(f"{name} is undefined for these labels, and set to 0.", stacklevel=2)
    return filled
