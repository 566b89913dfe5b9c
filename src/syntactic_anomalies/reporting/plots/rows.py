"""Plots with a row for each name: bars, and dots."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.reporting.plots.canvas import (
    CHANCE,
    DOTS,
    INK,
    LEGEND,
    LINE,
    NEUTRAL,
    TALLEST,
    Colours,
    Series,
    add_legend,
    cut,
    estimates,
    figure_text,
    filled,
    new_figure,
    split,
    split_both,
    wrapped,
)
from syntactic_anomalies.results.measurements import Measurement

_HEADING = {
    "va": "center",
    "weight": "bold",
    "in_layout": False,
    "bbox": {"facecolor": "white", "linewidth": 0, "pad": 0.5},
}
_PAIRS = {"marker": "D", "linestyle": "", "markersize": 3.5, "color": INK, "clip_on": False}
_PAIRS |= {"markerfacecolor": "white", "markeredgewidth": 0.7}
_BESIDE = ("figure fraction", "data")


def bars(
    title: str,
    groups: Sequence[str],
    series: Series,
    *,
    axis: str,
    chance: float | None = None,
    with_pairs: bool = False,
) -> list[Plot]:
    """A named bar for each series in each group, in the colour of its group.

    A bar also names its measurement's `place`. `with_pairs` marks its pair accuracy.
    """

    def label_of(name: str, m: Measurement | None) -> str:
        parts = [f"{name},", m["place"]] if m and m.get("place") else [name]
        joint = " " if len(" ".join(parts)) <= 24 else "\n"
        return joint.join(wrapped(part, 24) for part in parts)

    def rows_of(index: int) -> list[tuple[str, str | None, Measurement | None]]:
        """The group, label and measurement of each row. A heading has no label."""
        group = groups[index]
        if len(series) == 1:
            return [(group, label_of(group, own[index]), own[index]) for own in series.values()]
        labelled = [(group, label_of(name, own[index]), own[index]) for name, own in series.items()]
        return [(group, None, None), *labelled]

    def heights(rows: Sequence[tuple[str, str | None, Any]]) -> np.ndarray:
        return np.array([1.4 if label is None else 1.1 + label.count("\n") for _, label, _ in rows])

    def draw(chosen: Sequence[int], colours: Colours) -> Any:
        rows = [row for index in chosen for row in rows_of(index)]
        ends = heights(rows).cumsum()
        figure = new_figure(0.45 + 0.2 * with_pairs + LINE * ends[-1])
        axes, shown = figure.subplots(), []
        for (group, label, m), place in zip(rows, ends - heights(rows) / 2, strict=True):
            if label is None:
                where = {"xy": (0.01, place + 0.15), "xycoords": _BESIDE}
                axes.annotate(cut(group, 48), **where, **_HEADING)
            else:
                shown.append((place, label, colours.get(group, NEUTRAL), m))
        places, labels, fills, measurements = zip(*shown, strict=True)
        value, low, high = estimates(measurements)
        axes.barh(places, value, 0.8, color=fills)
        axes.hlines(places, low, high, color=INK, linewidth=0.8)
        axes.set_yticks(places, labels)
        axes.set(xlabel=axis, xlim=(0, 100), ylim=(ends[-1] + 0.2, -0.2))
        right = axes.secondary_yaxis("right")
        ranked = estimates([m and m.get("pair_accuracy") for m in measurements])[0]
        texts = list(map(figure_text, value))
        if with_pairs:
            texts = [f" {own}  ◇{figure_text(r)}" for own, r in zip(texts, ranked, strict=True)]
        right.set_yticks(places, texts)
        right.spines[:].set_visible(False)
        for side in (axes, right):
            side.tick_params(axis="y", length=0)
        if chance:
            guessing = axes.axvline(100 * chance, **CHANCE)
        if with_pairs:
            legend = {"pair accuracy": axes.plot(ranked, places, **_PAIRS)[0]}
            legend |= {"95% interval": axes.plot([], [], color=INK, linewidth=0.8)[0]}
            legend |= {f"{chance:.0%}": guessing} if chance else {}
            figure.legend(legend.values(), legend, ncols=3, handlelength=1.2, **LEGEND)
        return figure

    tallest = max((heights(rows_of(index)).sum() for index in range(len(groups))), default=1)
    return split(title, range(len(groups)), max(1, int(TALLEST / LINE / tallest)), draw)


def dots(
    title: str,
    rows: Sequence[tuple[str, str]],
    series: Series,
    *,
    axis: str,
    chance: float | None,
    is_rate: bool = True,
) -> list[Plot]:
    """Each row has a heading and a name, and a dot of its own shape for each series.

    A dot with an interval is filled. More series than shapes become several plots. Rows whose
    headings are all empty are set close, with more room for their names.
    """
    names = [list(part) for part in np.array_split(list(series), -(-len(series) // len(DOTS)))]
    is_close = not any(heading for heading, _ in rows)
    labels = [filled(name, 28) if is_close else wrapped(cut(name, 30), 17) for _, name in rows]
    lines = 1.1 * (1 + max((label.count("\n") for label in labels), default=0))
    height = max(lines, 0.5 * len(names[0])) if is_close else max(2.0, 0.42 * len(names[0]) + 0.3)

    def draw(shown: Sequence[str], chosen: Sequence[int], _: Colours) -> Any:
        headings = ["", *(rows[row][0] for row in chosen)]
        is_first = [one != other for one, other in pairwise(headings)]
        places = np.cumsum([height + 1.3 * first for first in is_first]) - height / 2
        figure = new_figure(0.55 + LINE * (max(places[-1], 5) + (len(shown) + 1) // 2))
        axes, legend, least = figure.subplots(), [], 100 * (chance or 0)
        for number, (name, (marker, colour)) in enumerate(zip(shown, DOTS, strict=False)):
            value, low, high = estimates([series[name][row] for row in chosen], is_rate)
            own = places + 0.8 * height * ((number + 0.5) / len(shown) - 0.5)
            axes.hlines(own, low, high, color=colour, linewidth=0.7)
            look = {"color": colour, "markersize": 3, "markeredgewidth": 0.6, "clip_on": False}
            fill = "none" if np.isnan(low).all() else "full"
            (line,) = axes.plot(value, own, marker, fillstyle=fill, **look)
            legend.append((wrapped(name), line))
            least = np.nanmin([least, *value, *low])
        for row, place, first in zip(chosen, places, is_first, strict=True):
            if first:
                where = {"xy": (0.01, place - height / 2 - 0.55)}
                axes.annotate(cut(rows[row][0], 48), **where, xycoords=_BESIDE, **_HEADING)
        across = axes.get_yaxis_transform()
        axes.hlines(places - height / 2, 0, 1, color="#DDDDDD", linewidth=0.4, transform=across)
        if chance is not None:
            axes.axvline(100 * chance, **CHANCE)
        axes.set_yticks(places, [labels[row] for row in chosen])
        axes.set(xlabel=axis, ylim=(places[-1] + height / 2, 0))
        if is_rate:
            axes.set_xlim(max(0, least - 3), 100)
        axes.tick_params(axis="y", length=0)
        add_legend(figure, legend, ncols=2, handletextpad=0)
        return figure

    most = int((TALLEST - 1) / LINE / height)
    return split_both(title, names, range(len(rows)), most, draw)
