"""Stress tests for natural language inference, after Naik et al. 2018."""

from typing import TYPE_CHECKING

from syntactic_anomalies.core.lazy import lazy_names

_MODULES = {"build": "stress.generate.building", "run": "runs.stress", "score": "runs.stress"}
__all__ = sorted(_MODULES)

if TYPE_CHECKING:
    from syntactic_anomalies.runs.stress import run as run
    from syntactic_anomalies.runs.stress import score as score
    from syntactic_anomalies.stress.generate.building import build as build


__getattr__ = lazy_names(__name__, _MODULES)


def __dir__() -> list[str]:
    return __all__
