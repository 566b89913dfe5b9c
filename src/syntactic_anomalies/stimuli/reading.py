"""Files in, `Stimuli` out."""

from dataclasses import dataclass
from typing import Any

from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.stimuli.stimuli import Stimuli


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The options that say which column holds what. `SurprisalOptions` has their help."""

    column: Any = None
    item: Any = None
    condition: Any = None
    context: str | None = None
    position: str | None = None
    count_from: int | None = None
    spillover: int | None = None
    rating: str | None = None


def read_stimuli(sources: Any, layout: Layout, options: ReadOptions) -> list[Stimuli]:
    """One for each file, Hub split or table in memory."""
    raise NotImplementedError
