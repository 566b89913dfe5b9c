"""What `findings.judged` gives, and reading it."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from syntactic_anomalies.results.benchmarks.phenomena import Line
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.results import Results

LEVEL = 0.05


class Verdict(NamedTuple):
    null: float
    p_value: float
    adjusted_p_value: float
    sign: int
    """1 if clearly above the null, -1 if clearly below it, and otherwise 0."""
    unconfirmed: int = 0
    """The sign of a difference that passed its test, but between probes of only one seed."""


class Judged(NamedTuple):
    """The results of one report. Each measurement that was tested also has a `verdict`."""

    runs: list[Results]
    across_runs: Results
    phenomena: Sequence[Line] = ()


def is_tested(measurement: Measurement | None) -> bool:
    return measurement is not None and "verdict" in measurement


def clear_sign(measurement: Measurement | None) -> int:
    """1 if it is clearly above its null, -1 if it is clearly below, and otherwise 0."""
    return measurement["verdict"].sign if measurement and "verdict" in measurement else 0


def is_above(measurement: Measurement | None) -> bool:
    return clear_sign(measurement) > 0


def is_below(measurement: Measurement | None) -> bool:
    return clear_sign(measurement) < 0


def unconfirmed_sign(measurement: Measurement | None) -> int:
    return measurement["verdict"].unconfirmed if measurement and "verdict" in measurement else 0


def is_ahead(difference: Measurement | None) -> bool:
    """Whether it passed its test for being above zero, even if only for one seed."""
    return is_above(difference) or unconfirmed_sign(difference) > 0


def negated(difference: Measurement) -> Measurement:
    """A tested difference, from the side of what it was set against."""
    verdict = difference["verdict"]
    return difference | {
        "value": -difference["value"],
        "ci_low": -difference["ci_high"],
        "ci_high": -difference["ci_low"],
        "verdict": verdict._replace(sign=-verdict.sign, unconfirmed=-verdict.unconfirmed),
    }


def first_above(curve: Sequence[Measurement | None]) -> int | None:
    return next((place for place, m in enumerate(curve) if is_above(m)), None)


def stays_above_from(curve: Sequence[Measurement | None]) -> int | None:
    """The first place from which every measurement is clearly above its null, if the last is."""
    above = len(list(takewhile(is_above, reversed(curve))))
    return len(curve) - above if above else None
