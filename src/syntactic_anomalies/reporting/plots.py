"""The three kinds of plot: bars with intervals, heat maps and curves. All show rates."""

import io
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.core.printable import printable
from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.results.measurements import Measurement

Series = Mapping[str, Sequence[Measurement | None]]

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#666666", "#F0E442"]
_STYLE: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "fixed",
    "text.parse_math": False,  # Names come from users, and may hold a dollar sign.
}
_WIDTH = 6.0
_MOST_LABELLED = 10


def to_svg(plot: Plot) -> str:
    import matplotlib

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        buffer = io.StringIO()
        plot.draw().savefig(buffer, format="svg", bbox_inches="tight", metadata={"Date": None})
    return buffer.getvalue()


def bars(
    title: str, groups: Sequence[str], series: Series, *, axis: str, chance: float | None = None
) -> Plot:
    """Horizontal bars, one per series in each group."""

    def draw(axes: Any) -> None:
        height = 0.8 / len(series)
        for index, (name, measurements) in enumerate(series.items()):
            value, low, high = _percentages(measurements)
            places = np.arange(len(groups)) - 0.4 + (index + 0.5) * height
            style = {"color": _colour(index), "hatch": "//" * (index // len(_COLOURS))}
            axes.barh(places, value, height * 0.9, label=_wrapped(name, 60), **style)
            axes.errorbar(value, places, xerr=[value - low, high - value], fmt="none", color="#222")
            for place, shown, end in zip(places, value, np.fmax(value, high), strict=True):
                text, start = ("no figure", 0) if np.isnan(shown) else (f"{shown:.1f}", end)
                axes.annotate(text, (start, place), (4, 0), **_LABEL)
        axes.set_yticks(range(len(groups)), [_wrapped(group, 24) for group in groups])
        axes.set(xlabel=axis, xlim=(0, 100 if chance else None), ylim=(len(groups) - 0.5, -0.5))
        if chance:
            axes.axvline(100 * chance, color="#444", linestyle=":", linewidth=1)
        axes.legend(**_LEGEND)

    return _plot(title, 0.8 + len(groups) * (0.15 + 0.2 * len(series)), draw)


def heat_map(
    title: str,
    rows: Series,
    columns: Sequence[str],
    *,
    axes_titles: tuple[str, str],
    floor: float,
    is_series: bool = False,
) -> Plot:
    """Colour runs from the rate `floor` to 1. `axes_titles` name the rows, then the columns.

    A long series of columns gets a colour bar in place of numbers, and only some of its labels.
    """
    labels = [printable(name) for name in columns]
    is_dense = is_series and len(columns) > _MOST_LABELLED

    def draw(axes: Any) -> None:
        grid = np.array([_percentages(measurements)[0] for measurements in rows.values()])
        style = {"cmap": "Blues", "vmin": 100 * floor, "vmax": 100}
        if is_dense:
            extent = (0, len(columns), len(rows), 0)
            image = axes.imshow(grid, extent=extent, aspect="auto", interpolation="none", **style)
            axes.figure.colorbar(image, label="accuracy (%)", extend="min")
        else:
            axes.pcolormesh(grid, edgecolors="white", **style)
        for (row, column), value in np.ndenumerate([] if is_dense else grid):
            colour = "white" if value > 100 * (floor + 0.6 * (1 - floor)) else "#111"
            text = "–" if np.isnan(value) else f"{value:.1f}"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
        ticks = np.arange(len(columns))[:: 1 + is_dense * len(columns) // _MOST_LABELLED]
        axes.set_xticks(ticks + 0.5, [labels[n] for n in ticks], rotation=30 * (len(columns) > 4))
        axes.set_yticks(np.arange(len(rows)) + 0.5, [_wrapped(name, 24) for name in rows])
        axes.set(ylabel=axes_titles[0], xlabel=axes_titles[1], ylim=(len(rows), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    return _plot(title, 0.8 + (0.22 if is_series else 0.42) * len(rows), draw)


def curves(
    title: str,
    steps: Sequence[Any],
    series: Series,
    *,
    step_axis: str,
    axis: str = "accuracy (%)",
    chance: float | None = 0.5,
) -> Plot:
    """A rate along `steps`, with its interval as a band."""
    gaps = np.diff(steps)
    # Steps such as 1, 2, 4 … 100,000 would otherwise crowd at the left.
    is_logarithmic = len(gaps) > 2 and np.median(gaps[len(gaps) // 2 :]) > 20 * gaps[:2].min()

    def draw(axes: Any) -> None:
        for index, (name, measurements) in enumerate(series.items()):
            value, low, high = _percentages(measurements)
            axes.plot(steps, value, "o-", markersize=3, color=_colour(index), label=printable(name))
            axes.fill_between(steps, low, high, color=_colour(index), alpha=0.15, linewidth=0)
        if chance:
            axes.axhline(100 * chance, color="#444", linestyle=":", linewidth=1)
        if is_logarithmic:
            axes.set_xscale("symlog", linthresh=min(filter(None, steps)), linscale=0.3)
            axes.set_xlim(0.8 * steps[0] - 0.1, 1.2 * steps[-1])
            axes.xaxis.set_major_formatter("{x:,.0f}")
        elif steps[-1] < 100:
            axes.set_xticks(steps[:: 1 + len(steps) // 16])
        axes.set(
            xlabel=step_axis + " (log scale)" * bool(is_logarithmic), ylabel=axis, ylim=(None, 100)
        )
        axes.legend(**_LEGEND | {"ncols": 3})

    return _plot(title, 3.4, draw)


_LABEL = {"textcoords": "offset points", "va": "center", "fontsize": 8, "annotation_clip": False}
_LEGEND = {"loc": "lower left", "bbox_to_anchor": (0, 1), "frameon": False, "fontsize": 9}


def _plot(title: str, height: float, draw: Callable[[Any], None]) -> Plot:
    def figure() -> Any:
        from matplotlib.figure import Figure

        canvas = Figure(figsize=(_WIDTH, height))
        draw(canvas.subplots())
        return canvas

    return Plot(title, figure)


def _percentages(measurements: Sequence[Measurement | None]) -> np.ndarray:
    """Rows of values, lower ends and upper ends, with NaN where there is none."""
    fields = ("value", "ci_low", "ci_high")
    return 100 * np.array(
        [[m and m.get(name) for m in measurements] for name in fields], dtype=float
    )


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _wrapped(name: str, width: int) -> str:
    return textwrap.fill(printable(name).replace("+", " + "), width)
