"""What a report is made of. The terminal, the page and the CSV files all show these."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from syntactic_anomalies.corpus.words import new_spans
from syntactic_anomalies.results.measurements import Measurement

PAIRS_LEGEND = (
    "“pairs” under an accuracy is the pair accuracy: how often a pair's perturbed half is ranked "
    "as the more anomalous."
)


@dataclass(frozen=True)
class Marked:
    """A user's text, with the character ranges to highlight."""

    text: str
    spans: Sequence[tuple[int, int]] = ()

    def pieces(self) -> list[tuple[str, bool]]:
        pieces, position = [], 0
        for start, end in sorted(self.spans):
            start, end = max(start, position), max(end, position)
            pieces += [(self.text[position:start], False), (self.text[start:end], True)]
            position = end
        return [*pieces, (self.text[position:], False)]


@dataclass(frozen=True)
class Shaded(Marked):
    """A sentence shaded word by word. Its `spans` are the words that were edited."""

    words: Sequence[tuple[int, int, float]] = ()
    """The start, end and probability of each."""

    def shades(self) -> list[tuple[str, float | None, bool]]:
        """Each piece of the text, its probability if it is a word, and whether it was edited."""
        pieces: list[tuple[str, float | None, bool]] = []
        position = 0
        for start, end, probability in self.words:
            pieces.append((self.text[position:start], None, False))
            pieces.append((self.text[start:end], probability, (start, end) in self.spans))
            position = end
        return [*pieces, (self.text[position:], None, False)]


@dataclass(frozen=True)
class Number:
    """A measurement as shown, and as the plain number that goes into a CSV file."""

    text: str
    value: float
    low: float | None = None
    high: float | None = None
    interval: str = ""
    pair_accuracy: "Number | None" = None
    """Shown under an accuracy that was measured on pairs."""


Cell = str | int | Number | Marked | None
"""None stands for a measurement that had too little data, or was not asked for."""


@dataclass(frozen=True)
class ResultTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    in_terminal: bool = False
    searchable: bool = False
    folded: bool = False
    """Closed on the page at first, because a plot shows the same."""


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[], Any]
    """Returns a matplotlib Figure. Deferred, so that terminal output needs no matplotlib."""


@dataclass
class Section:
    title: str
    method: str
    """A sentence or two on what the measurements mean."""
    findings: list[str] = field(default_factory=list)
    elements: list[ResultTable | Plot] = field(default_factory=list)


def number(measurement: Measurement | None, style: str = "percent") -> Number | None:
    """Styles: `percent`, `points` (a signed difference of rates) and `plain`."""
    if measurement is None:
        return None
    scale, pattern = {"percent": (100, ".1f"), "points": (100, "+.1f"), "plain": (1, ",.2f")}[style]
    value, low, high = measurement["value"], measurement["ci_low"], measurement["ci_high"]
    interval = "" if low is None else f"[{low * scale:{pattern}}, {high * scale:{pattern}}]"
    ranked = number(measurement.get("pair_accuracy"))
    return Number(f"{value * scale:{pattern}}", value, low, high, interval, ranked)


def p_values(measurement: Measurement) -> list[Number]:
    """A tested measurement's p-value, and its adjusted one."""
    verdict = measurement["verdict"]
    return [
        Number("< 0.001" if value < 0.001 else f"{value:.3f}", value)
        for value in (verdict.p_value, verdict.adjusted_p_value)
    ]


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


def marked_edit(before: str, after: str) -> Marked:
    """`after`, with the words marked that are new or have moved."""
    return Marked(after, new_spans(before, after))
