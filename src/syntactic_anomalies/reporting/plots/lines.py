"""Lines with their intervals as bands: along steps or layers, and along a sentence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.reporting.plots.canvas import (
    CHANCE,
    DOTS,
    INK,
    LINE,
    NEUTRAL,
    Colours,
    Series,
    add_legend,
    cut,
    estimates,
    filled,
    new_figure,
    split,
    split_both,
    wrapped,
)

_MOST_CURVES, _MOST_PANELS, _MOST_NAMED_PLACES = 8, 3, 24
_DASHES = ["-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1))]
_VALIDATION = {"linestyle": "--", "linewidth": 0.8, "color": INK}
_CHOSEN = {"marker": "o", "linestyle": "", "markersize": 7, "fillstyle": "none", "color": INK}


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
    is_rate: bool = True,
) -> list[Plot]:
    """A figure along `steps`, with its interval as a band. `chosen` names a step of each series.

    The curves share a panel if each has its own colour, and there is no validation to show.
    """
    gaps = np.diff(steps)
    # Steps such as 1, 2, 4 … 100,000 would otherwise crowd at the left.
    is_log = len(gaps) > 2 and np.median(gaps[len(gaps) // 2 :]) > 20 * gaps[:2].min()

    def draw(names: Sequence[str], colours: Colours) -> Any:
        is_shared = not validation and all(name in colours for name in names)
        count = 1 if is_shared else len(names)
        shape = (count + 1) // 2, min(count, 2)
        figure = new_figure(2.3 if count == 1 else 0.55 + 1.1 * shape[0])
        panels = list(figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).flat)
        if len(panels) > count:
            panels.pop().remove()
            panels[-2].tick_params(labelbottom=True)
        legend = {}
        for name, axes in zip(names, panels * len(names), strict=False):
            value, low, high = estimates(series[name], is_rate)
            colour, style = colours.get(name, NEUTRAL), "o-" if len(steps) < 20 else "-"
            (line,) = axes.plot(steps, value, style, markersize=2, color=colour)
            axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
            if is_shared:
                legend[wrapped(name)] = line
            else:
                axes.set_title(wrapped(name), fontsize="medium", weight="bold", pad=3)
            if validation:
                (legend["test"],) = axes.plot([], [], style, markersize=2, color=NEUTRAL)
                tuned = estimates(validation[name])[0]
                (legend["validation"],) = axes.plot(steps, tuned, **_VALIDATION)
            if chosen and name in chosen:
                point = chosen[name], value[list(steps).index(chosen[name])]
                (legend["chosen"],) = axes.plot(*point, **_CHOSEN, clip_on=False)
        if chance is not None:
            for axes in panels:
                axes.axhline(100 * chance, **CHANCE)
        _scale_steps(panels[0], steps, bool(is_log), most_ticks=8 // shape[1])
        panels[0].set_ylim(None, 100 if is_rate else None)
        figure.supxlabel(f"{step_axis} (log scale)" if is_log else step_axis, fontsize="medium")
        figure.supylabel(axis, fontsize="medium")
        if legend:
            add_legend(figure, list(legend.items()), ncols=2 if is_shared else 3)
        return figure

    return split(title, list(series), _MOST_CURVES, draw)


def _scale_steps(axes: Any, steps: Sequence[int], is_log: bool, most_ticks: int) -> None:
    from matplotlib.ticker import EngFormatter, MaxNLocator

    if is_log:
        axes.set_xscale("symlog", linthresh=min(filter(None, steps)), linscale=0.6)
        axes.set_xlim(0.8 * steps[0] - 0.1, 1.2 * steps[-1])
        axes.xaxis.get_major_locator().set_params(numticks=most_ticks)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(most_ticks, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def profiles(
    title: str, places: Sequence[str], panels: Mapping[str, Series], *, axis: str
) -> list[Plot]:
    """A line along named places for each series, with a shape and dashes of its own.

    Every panel has the same series. All have one scale, even if they take several plots.
    """
    found = {
        panel: {name: estimates(own, is_rate=False) for name, own in series.items()}
        for panel, series in panels.items()
    }
    every = np.array([list(own.values()) for own in found.values()])
    known = every[~np.isnan(every)].tolist() or [0]
    margin = 0.05 * (max(known) - min(known)) or 1
    labels, across = [cut(place, 24) for place in places], np.arange(len(places))
    is_dense = len(places) > _MOST_NAMED_PLACES // 2
    slanted = {"rotation": 40, "rotation_mode": "anchor", "ha": "right"}
    slant = {"rotation": 90} if is_dense else slanted
    every_nth = 1 + (len(places) - 1) // _MOST_NAMED_PLACES

    def draw(shown: Sequence[str], names: Sequence[str], _: Colours) -> Any:
        entries = [filled(name, 42) for name in names]
        columns = 2 if max(map(len, entries)) <= 19 else 1
        above = LINE * 1.2 * sum(1 + entry.count("\n") for entry in entries) / columns
        below = (0.055 if is_dense else 0.04) * max(map(len, labels))
        figure = new_figure(0.9 + above + below + 1.25 * len(shown))
        stack = figure.subplots(len(shown), sharex=True, sharey=True, squeeze=False)[:, 0]
        for panel, axes in zip(shown, stack, strict=True):
            lines = []
            for number, (name, (marker, colour)) in enumerate(zip(names, DOTS, strict=False)):
                value, low, high = found[panel][name]
                # Set a little apart, conditions that tie do not hide each other.
                own = across + 0.3 * ((number + 0.5) / len(names) - 0.5)
                look = {"marker": marker, "markersize": 3, "linestyle": _DASHES[number % 4]}
                lines += axes.plot(own, value, color=colour, linewidth=0.9, **look)
                # With an edge, a band still shows at a point between two gaps.
                axes.fill_between(own, low, high, color=colour, alpha=0.15, linewidth=0.8)
            axes.set_title(cut(panel, 44), fontsize="medium", weight="bold", pad=3, y=1)
            axes.set_ylabel(axis)
        axes.set_xticks(across[::every_nth], labels[::every_nth], **slant)
        axes.set(xlim=(-0.4, len(places) - 0.6), ylim=(min(known) - margin, max(known) + margin))
        legend = list(zip(entries, lines, strict=True))
        add_legend(figure, legend, ncols=columns, handlelength=3, columnspacing=1)
        return figure

    names, count = list(next(iter(panels.values()))), -(-len(panels) // _MOST_PANELS)
    return split_both(title, np.array_split(list(panels), count), names, len(DOTS), draw)
