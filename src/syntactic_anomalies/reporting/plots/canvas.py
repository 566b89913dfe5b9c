"""What all plots share: their size, colours, labels and values."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from syntactic_anomalies.anomalies import ANOMALIES
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.results.measurements import Measurement

NEUTRAL = "#8A96A3"
"""For whatever has no colour of its own."""
# The first five are Okabe and Ito's, which stay apart under colour blindness.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#8C510A", "#999933", "#332288")


def task_colours(tasks: Sequence[str]) -> dict[str, str]:
    """Our anomalies have the same colours in every report. Others get one only if all can."""
    colours = {name: c for name, c in zip(ANOMALIES, _COLOURS, strict=False) if name in tasks}
    free = [colour for colour in _COLOURS if colour not in colours.values()]
    others = [task for task in tasks if task not in colours]
    return colours | (dict(zip(others, free, strict=False)) if len(others) <= len(free) else {})


Series = Mapping[str, Sequence[Measurement | None]]
Colours = Mapping[str, str]

# In inches. A column of the ACL style is 7.7 cm wide.
_WIDTH, LINE, TALLEST = 3.03, 0.125, 7.5
INK = "#222222"
CHANCE = {"color": INK, "linestyle": ":", "linewidth": 0.7}
# Paul Tol's muted colours, which no task has.
DOTS = [("o", "#332288"), ("s", "#CC6677"), ("^", "#117733"), ("D", INK), ("v", "#AA4499")]
DOTS += [("P", "#44AA99"), ("X", "#882255"), ("*", "#777777")]
LEGEND = {"loc": "outside upper center", "frameon": False}


def split(title: str, items: Sequence[Any], most: int, draw: Callable[..., Any]) -> list[Plot]:
    """As few plots as hold at most `most` items each, all about equally full."""
    count = -(-len(items) // most)
    ends = [len(items) * number // count for number in range(1, count + 1)]
    return [
        Plot(
            f"{title} ({number} of {count})" if count > 1 else title,
            partial(draw, items[start:end]),
        )
        for number, (start, end) in enumerate(zip([0, *ends], ends, strict=False), start=1)
    ]


def split_both(
    title: str, parts: Sequence[Any], items: Sequence[Any], most: int, draw: Callable[..., Any]
) -> list[Plot]:
    """`split` for each of several parts. `draw` takes a part first."""
    return [
        plot
        for number, part in enumerate(parts, start=1)
        for own in [f"{title}, part {number}" if len(parts) > 1 else title]
        for plot in split(own, items, most, partial(draw, list(part)))
    ]


def new_figure(height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(_WIDTH, height), layout="constrained")


def add_legend(figure: Any, entries: Sequence[tuple[str, Any]], **style: Any) -> None:
    """matplotlib would drop a label that starts with an underscore, so each is set afterwards."""
    legend = figure.legend([line for _, line in entries], ["-"] * len(entries), **style, **LEGEND)
    for text, (label, _) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)


def estimates(measurements: Sequence[Measurement | None], is_rate: bool = True) -> np.ndarray:
    """Rows of values, lower ends and upper ends, with NaN where there is none. Rates are in %."""
    fields = ("value", "ci_low", "ci_high")
    return (100 if is_rate else 1) * np.array(
        [[m and m.get(name) for m in measurements] for name in fields], dtype=float
    )


def figure_text(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.1f}"


def cut(name: str, length: int) -> str:
    """Names often differ only at one end, so it is the middle that goes."""
    name, half = printable(name), length // 2
    return name if len(name) <= length else f"{name[:half]}…{name[1 - half :]}"


def wrapped(name: str, width: int = 22) -> str:
    # A word may break after an underscore, which textwrap does not know.
    spaced = cut(name, 3 * width).replace("+", " + ").replace("_", "_ ")
    return textwrap.fill(spaced, width).replace("_ ", "_")


def filled(name: str, width: int) -> str:
    """For a name such as +wh, in which `wrapped` would set the sign apart."""
    return textwrap.fill(cut(name, 3 * width), width)
