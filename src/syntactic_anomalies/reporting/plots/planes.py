"""Plots that fill a plane: heat maps, and scatter plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.reporting.plots.canvas import (
    DOTS,
    INK,
    LINE,
    TALLEST,
    Colours,
    Series,
    cut,
    estimates,
    figure_text,
    new_figure,
    wrapped,
)

_MOST_NUMBERED_COLUMNS = 6
_MOST_VECTOR_POINTS = 1000


def heat_map(
    title: str,
    rows: Series,
    columns: Sequence[str],
    *,
    axes_titles: tuple[str, str],
    floor: float,
    measure: str = "accuracy (%)",
) -> Plot:
    """Colour runs from the rate `floor` to 1. `axes_titles` name the rows, then the columns.

    Many columns get a colour bar in place of numbers, and only some of their labels.
    """
    is_dense = len(columns) > _MOST_NUMBERED_COLUMNS
    row_height = min(LINE if is_dense else 2 * LINE, (TALLEST - 2) / len(rows))
    labels = [cut(name, 22) for name in columns]
    row_labels = [cut(name, 22) if is_dense else wrapped(name, 16) for name in rows]

    def draw(_: Colours) -> Any:
        longest = max(map(len, labels))
        figure = new_figure(
            0.4 + 0.055 * longest + 0.45 * is_dense + row_height * max(len(rows), 3)
        )
        axes = figure.subplots()
        grid = np.array([estimates(measurements)[0] for measurements in rows.values()])
        style = {"cmap": "Purples", "vmin": 100 * floor, "vmax": 100}
        # Without edges of their own colour, PDF viewers show seams between the cells.
        mesh = axes.pcolormesh(grid, edgecolors="face" if is_dense else "white", lw=0.3, **style)
        if is_dense:
            bar = figure.colorbar(mesh, label=measure, location="top", extend="min", aspect=30)
            bar.solids.set(rasterized=False, edgecolor="face")
        for (row, column), value in np.ndenumerate([] if is_dense else grid):
            colour = "white" if value > 100 * (floor + 0.6 * (1 - floor)) else INK
            middle = column + 0.5, row + 0.5
            axes.text(*middle, figure_text(value), ha="center", va="center", color=colour)
        across = np.arange(len(columns))[:: 1 + (len(columns) - 1) // 12]
        down = np.arange(len(rows))[:: 1 + int(0.09 / row_height)]
        slant = {"rotation": 90} if is_dense else {"rotation": 40, "ha": "right"}
        axes.set_xticks(across + 0.5, [labels[n] for n in across], **slant)
        axes.set_yticks(down + 0.5, [row_labels[n] for n in down])
        axes.set(ylabel=axes_titles[0], xlabel=axes_titles[1], ylim=(len(rows), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        return figure

    return Plot(title, draw)


def scatter(title: str, panels: Mapping[str, ArrayLike], y: Sequence[float], *, axis: str) -> Plot:
    """`panels` has the values to set against `y`, by the title of their axis.

    Many points are drawn as an image, which keeps the file small.
    """
    is_many = len(y) > _MOST_VECTOR_POINTS
    look = {"markersize": 1.5 if is_many else 3, "alpha": 0.3 if is_many else 0.5}

    def draw(_: Colours) -> Any:
        figure = new_figure(0.2 + 1.3 * len(panels))
        figure.set_dpi(300)
        stack = figure.subplots(len(panels), sharey=True, squeeze=False)[:, 0]
        for axes, (name, x) in zip(stack, panels.items(), strict=True):
            axes.plot(x, y, "o", color=DOTS[0][1], markeredgewidth=0, rasterized=is_many, **look)
            axes.set(xlabel=name, ylabel=axis)
        return figure

    return Plot(title, draw)
