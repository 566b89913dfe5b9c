"""Plots that fill a plane: heat maps, and scatter plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.reporting.plots.canvas import (
    INK,
    LINE,
    TALLEST,
    Colours,
    Series,
    cut,
    figure_text,
    new_figure,
    percentages,
    wrapped,
)

_MOST_NUMBERED_COLUMNS = 6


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
        grid = np.array([percentages(measurements)[0] for measurements in rows.values()])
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
