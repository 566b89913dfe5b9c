"""What `findings.judged` gives, and reading it."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.results import Results

LEVEL = 0.05


class Verdict(NamedTuple):
    null: float
    p_value: float
    adjusted_p_value: float
    sign: int
    """1 if clearly above the null, -1 if clearly below it, and otherwise 0."""


class Judged(NamedTuple):
    """The results of one report. Each measurement that was tested also has a `verdict`."""

    runs: list[Results]
    across_runs: Results


def is_above(measurement: Measurement | None) -> bool:
    return _sign(measurement) > 0


def is_below(measurement: Measurement | None) -> bool:
    return _sign(measurement) < 0


def first_above(curve: Sequence[Measurement | None]) -> int | None:
    return next((place for place, m in enumerate(curve) if is_above(m)), None)


def stays_above_from(curve: Sequence[Measurement | None]) -> int | None:
    """The first place from which every measurement is clearly above its null, if the last is."""
    above = len(list(takewhile(is_above, reversed(curve))))
    return len(curve) - above if above else None


def _sign(measurement: Measurement | None) -> int:
    return measurement["verdict"].sign if measurement and "verdict" in measurement else 0
