"""What a report is made of. The page, its files and the terminal all show these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.word_labels import edit_spans
from syntactic_anomalies.results.measurements import Measurement

TOO_FEW = "[too few]"
"""Stands in place of an interval that the data was too little for."""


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


Cell = str | int | Number | Marked | tuple[str, ...] | None
"""A tuple holds several names. None is a measurement with too little data, or not asked for."""


@dataclass(frozen=True)
class ResultTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    searchable: bool = False
    """Whether the page has a box that finds words in its sentences."""
    filters: Sequence[str] = ()
    """The columns by whose values the page can filter it."""
    folded: bool = False
    """Closed on the page at first, because a plot shows the same."""

    def without_empty_columns(self) -> "ResultTable":
        kept = [n for n in range(len(self.header)) if any(row[n] is not None for row in self.rows)]
        rows = [[row[n] for n in kept] for row in self.rows]
        return replace(self, header=[self.header[n] for n in kept], rows=rows)


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[Mapping[str, str]], Any]
    """From the colour of each task to a matplotlib Figure."""


@dataclass
class Section:
    title: str
    method: str
    """What the measurements mean, for someone who has not read the manual. A line a paragraph."""
    findings: list[str] = field(default_factory=list)
    elements: list[ResultTable | Plot] = field(default_factory=list)
    parts: list["Section"] = field(default_factory=list)
    """What concerns one model alone. The page folds these when there are many."""
    notes: list[str] = field(default_factory=list)

    def part(self, model: str) -> "Section":
        if model not in (part.title for part in self.parts):
            self.parts.append(Section(model, ""))
        return next(part for part in self.parts if part.title == model)

    def every_element(self) -> Iterator[ResultTable | Plot]:
        for section in (self, *self.parts):
            yield from section.elements


def number(measurement: Measurement | None, style: str = "percent") -> Number | None:
    """Styles: `percent`, `points` (a signed difference of rates) and `plain`."""
    if measurement is None:
        return None
    scale, pattern = {"percent": (100, ".1f"), "points": (100, "+.1f"), "plain": (1, ",.2f")}[style]
    value, low, high = measurement["value"], measurement["ci_low"], measurement["ci_high"]
    interval = "" if style == "plain" else TOO_FEW
    if low is not None:
        interval = f"[{low * scale:{pattern}}, {high * scale:{pattern}}]"
    ranked = number(measurement.get("pair_accuracy"))
    return Number(f"{value * scale:{pattern}}", value, low, high, interval, ranked)


def given_rate(value: float) -> Number:
    """A rate that was not measured here, such as a published one."""
    return Number(f"{100 * value:.1f}", value)


def p_values(measurement: Measurement) -> list[Number]:
    """A tested measurement's p-value, and its adjusted one."""
    verdict = measurement["verdict"]
    return [
        Number("< 0.001" if value < 0.001 else f"{value:.3f}", value)
        for value in (verdict.p_value, verdict.adjusted_p_value)
    ]


def cell_text(cell: Cell) -> str:
    """Without marks or intervals."""
    if isinstance(cell, Number | Marked):
        return cell.text
    if isinstance(cell, tuple):
        return ", ".join(cell) or "none"
    return "–" if cell is None else str(cell)


def marked_pair(pairs: Pairs, normal: int, perturbed: int) -> list[Marked]:
    """The halves at these rows, each with its edit marked."""
    spans, _ = edit_spans(pairs, normal, perturbed)
    return list(map(Marked, pairs.sentences[[normal, perturbed]], spans))
