"""Which of a run's models are the checkpoints of one training run."""

from collections.abc import Mapping
from typing import Any

Models = Mapping[str, Mapping[str, Any]]
"""The `encoders` of run.json. A checkpoint's entry has a `series` and a `step`."""


def series_of(models: Models) -> dict[str, dict[int, str]]:
    """For each series, the names of its checkpoints by step, in order."""
    found: dict[str, dict[int, str]] = {}
    for name, about in models.items():
        if "series" in about:
            found.setdefault(about["series"], {})[about["step"]] = name
    return {series: dict(sorted(names.items())) for series, names in found.items()}


def final_models(models: Models) -> list[str]:
    """All but the checkpoints that have a later one. Only these are set against each other."""
    last = {names[max(names)] for names in series_of(models).values()}
    return [name for name, about in models.items() if name in last or "series" not in about]


def default_model(models: Models) -> str:
    """The last checkpoint of the first series, or else the first model."""
    return min(final_models(models), key=lambda name: "series" not in models[name])


def model_listing(models: Models) -> str:
    """For messages, in which a series is one item."""
    items = [name for name, about in models.items() if "series" not in about]
    for series, names in series_of(models).items():
        items += [f"{len(names)} checkpoints of {series}"] if len(names) > 1 else names.values()
    return ", ".join(items)
