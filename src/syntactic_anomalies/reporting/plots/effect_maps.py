"""Heat maps of signed effects, one above the other on one scale, under a map of accuracies."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.reporting.plots.canvas import (
    INK,
    LINE,
    TALLEST,
    Colours,
    cut,
    estimates,
    new_figure,
    split,
)
from syntactic_anomalies.results.measurements import Measurement

_MOST_NUMBERED_COLUMNS, _MOST_NAMED_COLUMNS = 8, 16
_SMALL, _LONGEST_LABEL, _LONGEST_UPRIGHT_LABEL = 6, 28, 3
# In inches: a panel's title, and a colour bar with its label.
_TITLE, _BAR = 0.2, 0.42
_SHADES = 25
"""Of each colour. A colour bar draws every one, so more would swell the page."""
_ORANGE, _PURPLE = ["#7F3B08", "#E08214", "#FEE0B6"], ["#D8DAEB", "#8073AC", "#2D004B"]


class Grid(NamedTuple):
    cells: Sequence[Sequence[Measurement | None]]
    """By row, and then by column."""
    framed: Collection[tuple[int, int]] = ()


def effect_maps(
    title: str,
    panels: Mapping[str, Grid],
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    axes_titles: tuple[str, str],
    measure: str,
    least_reach: float,
    accuracies: Mapping[str, Grid] | None = None,
    yardstick: float | None = None,
) -> list[Plot]:
    """Zero is white, and equal sizes are equally dark. A negative cell also has its sign.

    The scale reaches at least to `least_reach`, so that tiny effects stay pale. It holds the
    `yardstick`, which is marked on it. If the panels take several plots, each has the `accuracies`.
    """
    rates = {name: _values(grid, is_rate=True) for name, grid in (accuracies or {}).items()}
    effects = {name: _values(grid, is_rate=False) for name, grid in panels.items()}
    every = np.append(list(effects.values()), [0, yardstick or 0])
    low, high = float(np.nanmin(every)), max(float(np.nanmax(every)), least_reach)
    reach = max(-low, high)
    row_height = min(1.1 * LINE, (TALLEST - 2.5) / (1 + len(rates)) / len(rows))
    panel_height = _TITLE + row_height * len(rows)
    labels = [cut(name, _LONGEST_LABEL) for name in columns]
    is_upright = max(map(len, labels)) <= _LONGEST_UPRIGHT_LABEL
    fixed = 0.35 + _BAR * (1 + len(rates)) + (0 if is_upright else 0.05 * max(map(len, labels)))

    def draw(names: Sequence[str], _: Colours) -> Any:
        from matplotlib import colormaps
        from matplotlib.colors import LinearSegmentedColormap, Normalize

        figure = new_figure(fixed + panel_height * (len(rates) + len(names)))
        figure.get_layout_engine().set(hspace=0, h_pad=0.025)
        stack = figure.subplots(len(rates) + len(names), sharex=True, squeeze=False)[:, 0]
        signed = LinearSegmentedColormap.from_list(
            "", [*_ORANGE, "white", *_PURPLE], 2 * _SHADES + 1
        )
        for axes, name in zip(stack, [*rates, *names], strict=True):
            # Set right, a long title reaches over the labels and not past the edge.
            axes.set_title(cut(name, 44), loc="right", fontsize="medium", weight="bold", pad=2, y=1)
            down = np.arange(len(rows))[:: 1 + int(0.08 / row_height)]
            named = [cut(rows[n], _LONGEST_LABEL) for n in down]
            axes.set_yticks(down + 0.5, named, fontsize=_SMALL)
            axes.set(ylim=(len(rows), 0), ylabel=axes_titles[0])
            axes.tick_params(length=0)
            axes.spines[:].set(visible=True, color="#BBBBBB", linewidth=0.4)
        for axes, values in zip(stack, rates.values(), strict=False):
            greens, pad = colormaps["Greens"].resampled(_SHADES), 0.1 / panel_height
            mesh = _fill(axes, values, greens, Normalize(50, 100), digits=0)
            _bar(figure, mesh, axes, "accuracy (%)", location="top", extend="min", pad=pad)
        for axes, name in zip(stack[len(rates) :], names, strict=True):
            digits = 2 if reach < 1 else 1 if reach < 100 else 0
            mesh = _fill(axes, effects[name], signed, Normalize(-reach, reach), digits)
            _frame(axes, panels[name].framed)
        bar = _bar(figure, mesh, axes, measure, location="bottom", pad=0.05 / panel_height)
        bar.ax.set_xlim(low, high)
        if yardstick is not None:
            mark = {"color": INK, "markeredgecolor": "white", "markeredgewidth": 0.5}
            bar.ax.plot(yardstick, 1, "v", markersize=6, clip_on=False, zorder=5, **mark)
        across = np.arange(len(columns))[:: 1 + (len(columns) - 1) // _MOST_NAMED_COLUMNS]
        slant = {"rotation": 0 if is_upright else 90, "fontsize": _SMALL}
        axes.set_xticks(across + 0.5, [labels[n] for n in across], **slant)
        axes.set_xlabel(axes_titles[1], labelpad=1)
        return figure

    most = int((TALLEST - fixed) / panel_height) - len(rates)
    return split(title, list(panels), max(most, 1), draw)


def _values(grid: Grid, is_rate: bool) -> np.ndarray:
    return np.array([estimates(row, is_rate)[0] for row in grid.cells])


def _fill(axes: Any, values: np.ndarray, colours: Any, scale: Any, digits: int) -> Any:
    """A cell that was not measured is crossed, as white would mean zero."""
    # Without edges of their own colour, PDF viewers show seams between the cells.
    mesh = axes.pcolormesh(values, cmap=colours, norm=scale, edgecolors="face", lw=0.3)
    is_numbered = values.shape[1] <= _MOST_NUMBERED_COLUMNS
    look = {"ha": "center", "va": "center_baseline", "fontsize": _SMALL, "in_layout": False}
    for (row, column), value in np.ndenumerate(values):
        if np.isnan(value):
            axes.text(column + 0.5, row + 0.5, "×", color="#888888", **look)
        elif is_numbered or value < scale.vmin / 20 < 0:
            text = f"{value:z.{digits}f}".replace("-", "−") if is_numbered else "−"
            is_dark = np.dot(mesh.cmap(scale(value))[:3], [0.3, 0.59, 0.11]) < 0.55
            axes.text(column + 0.5, row + 0.5, text, color="white" if is_dark else INK, **look)
    return mesh


def _frame(axes: Any, cells: Collection[tuple[int, int]]) -> None:
    """Neighbours in a row share a frame, as narrow cells would vanish between their own."""
    from matplotlib.collections import LineCollection

    edges = [[(x, y + down), (x + 1, y + down)] for y, x in cells for down in (0, 1)]
    edges += [[(x, y), (x, y + 1)] for y, x in cells if (y, x - 1) not in cells]
    edges += [[(x + 1, y), (x + 1, y + 1)] for y, x in cells if (y, x + 1) not in cells]
    # The white line keeps a frame visible on a dark cell.
    for colour, width in (("white", 1.4), (INK, 0.6)):
        look: Any = {"colors": colour, "linewidths": width, "capstyle": "projecting"}
        frames = LineCollection(edges, clip_on=False, zorder=2.8, in_layout=False, **look)
        axes.add_collection(frames, autolim=False)


def _bar(figure: Any, mesh: Any, axes: Any, label: str, **place: Any) -> Any:
    bar = figure.colorbar(mesh, ax=axes, aspect=30, fraction=0.5, **place)
    bar.set_label(label, labelpad=2)
    bar.ax.tick_params(labelsize=_SMALL, length=2, pad=1)
    bar.solids.set(rasterized=False, edgecolor="face")
    return bar
