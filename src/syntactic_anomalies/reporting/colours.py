"""A colour stands for one task throughout a report.

The page keeps yellow for edits and red for suspect words, and heat maps are purple.
"""

from collections.abc import Sequence

from syntactic_anomalies.anomalies import ANOMALIES

NEUTRAL = "#8A96A3"
"""For whatever has no colour of its own."""
# The first five are Okabe and Ito's, which stay apart under colour blindness.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#8C510A", "#999933")


def task_colours(tasks: Sequence[str]) -> dict[str, str]:
    """Our anomalies have the same colours in every report. Others get one only if all can."""
    colours = {name: c for name, c in zip(ANOMALIES, _COLOURS, strict=False) if name in tasks}
    free = [colour for colour in _COLOURS if colour not in colours.values()]
    others = [task for task in tasks if task not in colours]
    return colours | (dict(zip(others, free, strict=False)) if len(others) <= len(free) else {})
