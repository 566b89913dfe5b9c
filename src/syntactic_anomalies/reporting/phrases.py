"""Figures and names as parts of a sentence."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.results import Results

MOST_NAMED = 4
# What a label adds to a model's name: its run, layer or pooling.
_TAGS = re.compile(r" \(.*\)$")


def percent(measurement: Measurement) -> str:
    return f"{measurement['value']:.1%}"


def from_to(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def value_range(measurements: Iterable[Measurement]) -> str:
    """`61.0% to 83.5%`"""
    ordered = sorted(measurements, key=lambda measurement: measurement["value"])
    return from_to(percent(ordered[0]), percent(ordered[-1]))


def counted(count: int, noun: str) -> str:
    """`1 model` or `2 models`"""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listing(items: Iterable[str]) -> str:
    """`a, b and c`"""
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def layer_listing(layers: Iterable[int]) -> str:
    """`layer 2`, `layers 2 and 4` or `layers 0 to 6`"""
    ordered = sorted(layers)
    if len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1:
        return f"layers {ordered[0]} to {ordered[-1]}"
    return f"layers {listing(map(str, ordered))}" if len(ordered) > 1 else f"layer {ordered[0]}"


def with_figures(
    models: Mapping[str, Measurement], show: Callable[[Measurement], str] = percent
) -> str:
    """`a (83.5%) and b (layer 6, 61.0%)`. Of many models, only the two ends are named."""
    named = [
        f"{name[:-1]}, {show(m)})" if name.endswith(")") else f"{name} ({show(m)})"
        for name, m in sorted(models.items(), key=lambda item: -item[1]["value"])
    ]
    if len(named) <= MOST_NAMED:
        return listing(named)
    count = len({_TAGS.sub("", name) for name in models})
    settings = f" in {len(named)} settings" if count < len(named) else ""
    return f"{counted(count, 'model')}{settings}, from {named[0]} down to {named[-1]}"


def shortener(runs: Sequence[Results]) -> Callable[[str], str]:
    """What drops the owner from the label of a Hub model, unless two would then be alike."""
    names, hub_ids = set(), set()
    for run in runs:
        for name, about in run.manifest["encoders"].items():
            names |= {name, about.get("series", name)}
            spec = run.manifest["resume"][name]["spec"]
            if about.get("revision") and _model_id(spec) == _model_id(name):
                hub_ids.add(_model_id(name))

    def short(label: str) -> str:
        return label.split("/", 1)[-1] if _model_id(label) in hub_ids else label

    return short if len(set(map(short, names))) == len(names) else str


def _model_id(label: str) -> str:
    return _TAGS.sub("", label).partition("@")[0]
