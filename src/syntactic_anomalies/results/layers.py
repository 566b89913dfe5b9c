"""Which layer is quoted for a task: the one that was best on its validation pairs."""

from collections.abc import Iterable
from typing import Any

from syntactic_anomalies.results.measurements import Measurement, grouped, select
from syntactic_anomalies.results.results import Results

View = dict[str, Any]
"""A `layer` and a `pooling`."""


def best_on_validation(validation: Iterable[Measurement]) -> Measurement:
    """Of layers that tie, the earliest is taken."""
    return min(validation, key=lambda m: (-round(m["value"], 9), m["layer"] or 0))


def chosen_views(run: Results, encoder: str) -> dict[str, View]:
    """By task. With one layer, or too few validation pairs to choose by, it is the main view."""
    main, chosen = run.manifest["encoders"][encoder].get("main_view"), {}
    own = select(run.over_seeds, analysis="detection", encoder=encoder)
    for task, found in grouped(own, "test").items():
        if select(found, metric="accuracy"):
            validation = select(found, metric="validation_accuracy")
            best = best_on_validation(validation) if validation else main
            assert best is not None
            chosen[task] = {"layer": best["layer"], "pooling": best["pooling"]}
    return chosen


def place_name(layer: int | None, pooling: str | None) -> str | None:
    """`layer 6` or `layer 6, mean pooling`. None if there is neither to name."""
    words = [] if layer is None else [f"layer {layer}"]
    words += [f"{pooling} pooling"] if pooling else []
    return ", ".join(words) or None
