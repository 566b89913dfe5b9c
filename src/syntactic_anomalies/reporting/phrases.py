"""Figures and names as parts of a sentence."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from syntactic_anomalies.results.measurements import Measurement

MOST_NAMED = 4
_OWNER = re.compile(r"^[^\s@(]*/(?=[^\s/])")


def percent(measurement: Measurement) -> str:
    return f"{measurement['value']:.1%}"


def value_range(measurements: Iterable[Measurement]) -> str:
    """`61.0% to 83.5%`"""
    ordered = sorted(measurements, key=lambda measurement: measurement["value"])
    return " to ".join(dict.fromkeys([percent(ordered[0]), percent(ordered[-1])]))


def listing(items: Iterable[str]) -> str:
    """`a, b and c`"""
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def layer_listing(layers: Iterable[int]) -> str:
    """`layer 2`, `layers 2 and 4` or `layers 0 to 6`"""
    ordered = sorted(layers)
    if len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1:
        return f"layers {ordered[0]} to {ordered[-1]}"
    return f"layer{'s' * (len(ordered) > 1)} {listing(map(str, ordered))}"


def with_figures(
    models: Mapping[str, Measurement], show: Callable[[Measurement], str] = percent
) -> str:
    """`a (83.5%) and b (layer 6, 61.0%)`. Of many models, only the two ends are named."""
    named = [
        f"{name[:-1]}, {show(m)})" if name.endswith(")") else f"{name} ({show(m)})"
        for name, m in sorted(models.items(), key=lambda item: -item[1]["value"])
    ]
    if len(named) > MOST_NAMED:
        return f"{len(named)} models, from {named[0]} down to {named[-1]}"
    return listing(named)


def shortener(names: Iterable[str]) -> Callable[[str], str]:
    """What drops a model's owner or folder, unless that would make two of `names` alike."""
    distinct = set(names)
    is_safe = len({_OWNER.sub("", name) for name in distinct}) == len(distinct)
    return partial(_OWNER.sub, "") if is_safe else str
