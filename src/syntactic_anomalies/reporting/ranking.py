"""Which model is the best, and on which task."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from syntactic_anomalies.results.measurements import Measurement

Model = TypeVar("Model")
Figures = Mapping[str, Measurement]
"""One model's, by task."""


def shared_tasks(models: Sequence[Figures]) -> list[str]:
    tested = [figures for figures in models if figures]
    return [task for first in tested[:1] for task in first if all(task in own for own in tested)]


def best_first(models: Sequence[Model], figures_of: Callable[[Model], Figures]) -> list[Model]:
    """By their mean over the tasks that all were tested on, or over their own if there is none."""
    shared = shared_tasks(list(map(figures_of, models)))

    def mean(model: Model) -> float:
        figures = figures_of(model)
        values: list[float] = [figures[task]["value"] for task in shared or figures if figures]
        return sum(values) / max(len(values), 1)

    return sorted(models, key=mean, reverse=True)


def margin(figure: Measurement) -> float:
    """Unbalanced labels raise an accuracy, and not its margin over chance."""
    return float(figure["value"] - figure.get("chance", 0.5))


def tasks_by_margin(figures: Figures) -> list[str]:
    """From the best to the worst, less those with too few pairs if two are left."""
    sound = [task for task, m in figures.items() if m["ci_low"] is not None]
    return sorted(sound if len(sound) > 1 else figures, key=lambda task: -margin(figures[task]))
