"""Lines with their intervals as bands: along steps or layers, and along a sentence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.reporting.plots.canvas import (
    CHANCE,
    INK,
    LEGEND,
    NEUTRAL,
    Colours,
    Series,
    new_figure,
    percentages,
    split,
    wrapped,
)

_MOST_CURVES = 8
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
        figure = new_figure(2.3 if count == 1 else 0.55 + 1.1 * shape[0])
        panels = list(figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).flat)
        if len(panels) > count:
            panels.pop().remove()
            panels[-2].tick_params(labelbottom=True)
        legend = {}
        for name, axes in zip(names, panels * len(names), strict=False):
            value, low, high = percentages(series[name])
            colour, style = colours.get(name, NEUTRAL), "o-" if len(steps) < 20 else "-"
            (line,) = axes.plot(steps, value, style, markersize=2, color=colour)
            axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
            if is_shared:
                legend[wrapped(name)] = line
            else:
                axes.set_title(wrapped(name), fontsize="medium", weight="bold", pad=3)
            if validation:
                (legend["test"],) = axes.plot([], [], style, markersize=2, color=NEUTRAL)
                tuned = percentages(validation[name])[0]
                (legend["validation"],) = axes.plot(steps, tuned, **_VALIDATION)
            if chosen and name in chosen:
                point = chosen[name], value[list(steps).index(chosen[name])]
                (legend["chosen"],) = axes.plot(*point, **_CHOSEN, clip_on=False)
        if chance:
            for axes in panels:
                axes.axhline(100 * chance, **CHANCE)
        _scale_steps(panels[0], steps, bool(is_log), most_ticks=8 // shape[1])
        panels[0].set_ylim(None, 100)
        figure.supxlabel(f"{step_axis} (log scale)" if is_log else step_axis, fontsize="medium")
        figure.supylabel(axis, fontsize="medium")
        if legend:
            figure.legend(legend.values(), legend, ncols=2 if is_shared else 3, **LEGEND)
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
