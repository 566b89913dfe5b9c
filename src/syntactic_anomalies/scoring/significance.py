"""P-values: adjusting them for their number, and approximating one that was not stored."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's adjusted p-values. They hold however the tests depend on each other."""
    p_values = np.asarray(p_values, np.float64)
    order = p_values.argsort()
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)[order.argsort()]


def approximate_p_value(difference: float, standard_error: float, rows: int) -> float:
    """The normal approximation for a rate, with a continuity correction of one row."""
    distance = max(abs(difference) - 1 / rows, 0)
    return float(2 * ndtr(-distance / max(standard_error, 1e-12)))
