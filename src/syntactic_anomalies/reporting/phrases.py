"""Figures and names as parts of a sentence."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from syntactic_anomalies.reporting.elements import STYLES, number
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import clear_sign, is_above, is_below, unconfirmed_sign

MEAN = "mean of the tasks"
MOST_NAMED = 4
_MOST_LISTED = 8

# What a label adds to a model's name: its run, layer or pooling.
_TAGS = re.compile(r" \(.*\)$")


def percent(measurement: Measurement) -> str:
    return f"{measurement['value']:.1%}"


def with_interval(measurement: Measurement, style: str = "percent") -> str:
    """`83.5% [80.1, 86.0]` or `+2.0 points [-0.5, +4.4]`"""
    shown = number(measurement, style)
    assert shown is not None
    return f"{shown.text}{STYLES[style].unit} {shown.interval}"


def answer(clear: int, asked: int, reason: str) -> str:
    """The answer to a yes-or-no question, where it was clearly yes in some of the cases asked."""
    return f"{'Not clearly' if not clear else 'Yes' if clear == asked else 'Partly'}: {reason}"


def any_clear(differences: Sequence[Measurement]) -> str:
    """The answer to whether any of these differs from zero."""
    if any(map(clear_sign, differences)):
        return "Yes"
    if any(map(unconfirmed_sign, differences)):
        return "Perhaps, but one seed cannot tell"
    return "Not clearly"


def _way_of(difference: Measurement) -> str:
    if sign := unconfirmed_sign(difference):
        return f"{'higher' if sign > 0 else 'lower'}, but with only one seed,"
    if is_above(difference):
        return "higher"
    return "lower" if is_below(difference) else "not clearly different"


def changes(differences: Sequence[Measurement]) -> str:
    """Says which of these differences are clear, by task."""
    groups: dict[str, list[str]] = {}
    for m in sorted(differences, key=lambda m: (not is_above(m), not is_below(m))):
        groups.setdefault(_way_of(m), []).append(f"{m['test']} ({100 * m['value']:+z.1f})")
    return "; ".join(f"{way} on {some(tasks)}" for way, tasks in groups.items())


def from_to(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def count_range(counts: Collection[int]) -> str:
    """`80` or `80 to 1,200`"""
    return from_to(f"{min(counts):,}", f"{max(counts):,}")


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


def some(items: Iterable[str], most: int = _MOST_LISTED) -> str:
    """A listing that ends in `and 12 more` if it would be long."""
    items = list(items)
    return listing(
        items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    )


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
    return f"{counted_models(list(models), 'model')}, from {named[0]} down to {named[-1]}"


def by_verdict(
    models: Mapping[str, Measurement], templates: Sequence[str], show: Callable[[Measurement], str]
) -> Iterator[str]:
    """A sentence each on the models that are above their null, below it, and unclear."""
    for template, sign in zip(templates, (1, -1, 0), strict=True):
        if own := with_sign(models, sign):
            yield template.format(with_figures(own, show))


def with_sign(models: Mapping[str, Measurement], sign: int) -> dict[str, Measurement]:
    return {name: m for name, m in models.items() if clear_sign(m) == sign}


def counted_models(labels: Sequence[str], noun: str) -> str:
    """`4 models`, or `3 models in 4 settings` if one is there for two runs or layers."""
    count = len({_TAGS.sub("", label) for label in labels})
    return counted(count, noun) + (f" in {len(labels)} settings" if count < len(labels) else "")


def shortener(runs: Sequence[Results]) -> Callable[[str], str]:
    """A function that drops the owner from a Hub model's label, unless two would then be alike."""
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
