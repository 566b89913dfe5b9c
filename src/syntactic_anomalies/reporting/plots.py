"""The kinds of plot: bars and dots with intervals, heat maps and curves. All show rates.

Each is as wide as a column of a paper, which also suits a phone. What would not fit on a page is
split into several plots. A colour stands for one task throughout a report. The page keeps yellow
for edits and red for suspect words, and heat maps are purple.
"""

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
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#8C510A", "#999933")


def task_colours(tasks: Sequence[str]) -> dict[str, str]:
    """Our anomalies have the same colours in every report. Others get one only if all can."""
    colours = {name: c for name, c in zip(ANOMALIES, _COLOURS, strict=False) if name in tasks}
    free = [colour for colour in _COLOURS if colour not in colours.values()]
    others = [task for task in tasks if task not in colours]
    return colours | (dict(zip(others, free, strict=False)) if len(others) <= len(free) else {})


Series = Mapping[str, Sequence[Measurement | None]]
Colours = Mapping[str, str]

# In inches. A column of the ACL style is 7.7 cm wide.
_WIDTH, _LINE, _TALLEST = 3.03, 0.125, 7.5
_MOST_CURVES = 8
_MOST_NUMBERED_COLUMNS = 6
_INK = "#222222"
_CHANCE = {"color": _INK, "linestyle": ":", "linewidth": 0.7}
_HEADING = {
    "va": "center",
    "weight": "bold",
    "in_layout": False,
    "bbox": {"facecolor": "white", "linewidth": 0, "pad": 0.5},
}
_VALIDATION = {"linestyle": "--", "linewidth": 0.8, "color": _INK}
_CHOSEN = {"marker": "o", "linestyle": "", "markersize": 7, "fillstyle": "none", "color": _INK}
_PAIRS = _CHOSEN | {"marker": "D", "markersize": 3.5, "fillstyle": "full", "clip_on": False}
_PAIRS |= {"markerfacecolor": "white", "markeredgewidth": 0.7}
# Paul Tol's muted colours, which no task has.
_DOTS = [("o", "#332288"), ("s", "#CC6677"), ("^", "#117733"), ("D", _INK), ("v", "#AA4499")]
_DOTS += [("P", "#44AA99"), ("X", "#882255"), ("*", "#777777")]
_BESIDE = ("figure fraction", "data")
_LEGEND = {"loc": "outside upper center", "frameon": False}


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
        return joint.join(_wrapped(part, 24) for part in parts)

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
        figure = _figure(0.45 + 0.2 * with_pairs + _LINE * ends[-1])
        axes, shown = figure.subplots(), []
        for (group, label, m), place in zip(rows, ends - heights(rows) / 2, strict=True):
            if label is None:
                where = {"xy": (0.01, place + 0.15), "xycoords": _BESIDE}
                axes.annotate(_cut(group, 48), **where, **_HEADING)
            else:
                shown.append((place, label, colours.get(group, NEUTRAL), m))
        places, labels, fills, measurements = zip(*shown, strict=True)
        value, low, high = _percentages(measurements)
        axes.barh(places, value, 0.8, color=fills)
        axes.hlines(places, low, high, color=_INK, linewidth=0.8)
        axes.set_yticks(places, labels)
        axes.set(xlabel=axis, xlim=(0, 100), ylim=(ends[-1] + 0.2, -0.2))
        right = axes.secondary_yaxis("right")
        ranked = _percentages([m and m.get("pair_accuracy") for m in measurements])[0]
        texts = list(map(_figure_text, value))
        if with_pairs:
            texts = [f" {own}  ◇{_figure_text(r)}" for own, r in zip(texts, ranked, strict=True)]
        right.set_yticks(places, texts)
        right.spines[:].set_visible(False)
        for side in (axes, right):
            side.tick_params(axis="y", length=0)
        if chance:
            guessing = axes.axvline(100 * chance, **_CHANCE)
        if with_pairs:
            legend = {"pair accuracy": axes.plot(ranked, places, **_PAIRS)[0]}
            legend |= {"95% interval": axes.plot([], [], color=_INK, linewidth=0.8)[0]}
            legend |= {f"{chance:.0%}": guessing} if chance else {}
            figure.legend(legend.values(), legend, ncols=3, handlelength=1.2, **_LEGEND)
        return figure

    tallest = max((heights(rows_of(index)).sum() for index in range(len(groups))), default=1)
    return _split(title, range(len(groups)), max(1, int(_TALLEST / _LINE / tallest)), draw)


def dots(
    title: str, rows: Sequence[tuple[str, str]], series: Series, *, axis: str, chance: float
) -> list[Plot]:
    """Each row has a heading and a name, and a dot of its own shape for each series.

    A dot with an interval is filled. More series than shapes become several plots.
    """
    names = [list(part) for part in np.array_split(list(series), -(-len(series) // len(_DOTS)))]
    height = max(2.0, 0.42 * len(names[0]) + 0.3)

    def draw(shown: Sequence[str], chosen: Sequence[int], _: Colours) -> Any:
        is_first = [not n or rows[row][0] != rows[row - 1][0] for n, row in enumerate(chosen)]
        places = np.cumsum([height + 1.3 * first for first in is_first]) - height / 2
        figure = _figure(0.55 + _LINE * (places[-1] + (len(shown) + 1) // 2))
        axes, legend, least = figure.subplots(), {}, 100 * chance
        for number, (name, (marker, colour)) in enumerate(zip(shown, _DOTS, strict=False)):
            value, low, high = _percentages([series[name][row] for row in chosen])
            own = places + 0.8 * height * ((number + 0.5) / len(shown) - 0.5)
            axes.hlines(own, low, high, color=colour, linewidth=0.7)
            look = {"color": colour, "markersize": 3, "markeredgewidth": 0.6, "clip_on": False}
            fill = "none" if np.isnan(low).all() else "full"
            (legend[_wrapped(name)],) = axes.plot(value, own, marker, fillstyle=fill, **look)
            least = np.nanmin([least, *value, *low])
        for row, place, first in zip(chosen, places, is_first, strict=True):
            if first:
                where = {"xy": (0.01, place - height / 2 - 0.55)}
                axes.annotate(_cut(rows[row][0], 48), **where, xycoords=_BESIDE, **_HEADING)
        axes.hlines(places - height / 2, 0, 100, color="#DDDDDD", linewidth=0.4)
        axes.axvline(100 * chance, **_CHANCE)
        axes.set_yticks(places, [_wrapped(_cut(rows[row][1], 30), 17) for row in chosen])
        axes.set(xlabel=axis, xlim=(max(0, least - 3), 100), ylim=(places[-1] + height / 2, 0))
        axes.tick_params(axis="y", length=0)
        figure.legend(legend.values(), legend, ncols=2, handletextpad=0, **_LEGEND)
        return figure

    most = int((_TALLEST - 1) / _LINE / height)
    return [
        plot
        for number, shown in enumerate(names, start=1)
        for own in [f"{title}, part {number}" if names[1:] else title]
        for plot in _split(own, range(len(rows)), most, partial(draw, shown))
    ]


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
    row_height = min(_LINE if is_dense else 2 * _LINE, (_TALLEST - 2) / len(rows))
    labels = [_cut(name, 22) for name in columns]
    row_labels = [_cut(name, 22) if is_dense else _wrapped(name, 16) for name in rows]

    def draw(_: Colours) -> Any:
        longest = max(map(len, labels))
        figure = _figure(0.4 + 0.055 * longest + 0.45 * is_dense + row_height * max(len(rows), 3))
        axes = figure.subplots()
        grid = np.array([_percentages(measurements)[0] for measurements in rows.values()])
        style = {"cmap": "Purples", "vmin": 100 * floor, "vmax": 100}
        # Without edges of their own colour, PDF viewers show seams between the cells.
        mesh = axes.pcolormesh(grid, edgecolors="face" if is_dense else "white", lw=0.3, **style)
        if is_dense:
            bar = figure.colorbar(mesh, label=measure, location="top", extend="min", aspect=30)
            bar.solids.set(rasterized=False, edgecolor="face")
        for (row, column), value in np.ndenumerate([] if is_dense else grid):
            colour = "white" if value > 100 * (floor + 0.6 * (1 - floor)) else _INK
            middle = column + 0.5, row + 0.5
            axes.text(*middle, _figure_text(value), ha="center", va="center", color=colour)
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


def curves(
    title: str,
    steps: Sequence[int],
    series: Series,
    *,
    step_axis: str,
    axis: str = "accuracy (%)",
    chance: float | None = 0.5,
    validation: Series | None = None,
    chosen: Mapping[str, int] | None = None,
) -> list[Plot]:
    """A rate along `steps`, with its interval as a band. `chosen` names a step of each series.

    The curves share a panel if each has its own colour, and there is no validation to show.
    """
    gaps = np.diff(steps)
    # Steps such as 1, 2, 4 … 100,000 would otherwise crowd at the left.
    is_log = len(gaps) > 2 and np.median(gaps[len(gaps) // 2 :]) > 20 * gaps[:2].min()

    def draw(names: Sequence[str], colours: Colours) -> Any:
        is_shared = not validation and all(name in colours for name in names)
        count = 1 if is_shared else len(names)
        shape = (count + 1) // 2, min(count, 2)
        figure = _figure(2.3 if count == 1 else 0.55 + 1.1 * shape[0])
        panels = list(figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).flat)
        if len(panels) > count:
            panels.pop().remove()
            panels[-2].tick_params(labelbottom=True)
        legend = {}
        for name, axes in zip(names, panels * len(names), strict=False):
            value, low, high = _percentages(series[name])
            colour, style = colours.get(name, NEUTRAL), "o-" if len(steps) < 20 else "-"
            (line,) = axes.plot(steps, value, style, markersize=2, color=colour)
            axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
            if is_shared:
                legend[_wrapped(name)] = line
            else:
                axes.set_title(_wrapped(name), fontsize="medium", weight="bold", pad=3)
            if validation:
                (legend["test"],) = axes.plot([], [], style, markersize=2, color=NEUTRAL)
                tuned = _percentages(validation[name])[0]
                (legend["validation"],) = axes.plot(steps, tuned, **_VALIDATION)
            if chosen and name in chosen:
                point = chosen[name], value[list(steps).index(chosen[name])]
                (legend["chosen"],) = axes.plot(*point, **_CHOSEN, clip_on=False)
        if chance:
            for axes in panels:
                axes.axhline(100 * chance, **_CHANCE)
        _scale_steps(panels[0], steps, bool(is_log), most_ticks=8 // shape[1])
        panels[0].set_ylim(None, 100)
        figure.supxlabel(f"{step_axis} (log scale)" if is_log else step_axis, fontsize="medium")
        figure.supylabel(axis, fontsize="medium")
        if legend:
            figure.legend(legend.values(), legend, ncols=2 if is_shared else 3, **_LEGEND)
        return figure

    return _split(title, list(series), _MOST_CURVES, draw)


def _scale_steps(axes: Any, steps: Sequence[int], is_log: bool, most_ticks: int) -> None:
    from matplotlib.ticker import EngFormatter, MaxNLocator

    if is_log:
        axes.set_xscale("symlog", linthresh=min(filter(None, steps)), linscale=0.6)
        axes.set_xlim(0.8 * steps[0] - 0.1, 1.2 * steps[-1])
        axes.xaxis.get_major_locator().set_params(numticks=most_ticks)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(most_ticks, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _split(title: str, items: Sequence[Any], most: int, draw: Callable[..., Any]) -> list[Plot]:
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


def _figure(height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(_WIDTH, height), layout="constrained")


def _percentages(measurements: Sequence[Measurement | None]) -> np.ndarray:
    """Rows of values, lower ends and upper ends, with NaN where there is none."""
    fields = ("value", "ci_low", "ci_high")
    return 100 * np.array(
        [[m and m.get(name) for m in measurements] for name in fields], dtype=float
    )


def _figure_text(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.1f}"


def _cut(name: str, length: int) -> str:
    """Names often differ only at one end, so it is the middle that goes."""
    name, half = printable(name), length // 2
    return name if len(name) <= length else f"{name[:half]}…{name[1 - half :]}"


def _wrapped(name: str, width: int = 22) -> str:
    # A word may break after an underscore, which textwrap does not know.
    spaced = _cut(name, 3 * width).replace("+", " + ").replace("_", "_ ")
    return textwrap.fill(spaced, width).replace("_ ", "_")
