"""What a report is made of. The page, its files and the terminal all show these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from syntactic_anomalies.corpus.words import differing_spans
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.word_labels import edit_spans
from syntactic_anomalies.reporting.terms import TERMS, Terms
from syntactic_anomalies.results.measurements import Measurement

TOO_FEW = "[too few]"
"""Stands in place of an interval that the data was too little for."""
DIFFERENCE_COLUMNS = ("difference", "p", "adjusted p", "outcome")
_LONGEST_CONTEXT = 200


class Style(NamedTuple):
    scale: int
    flags: str
    """Those of a format specification: a sign, or a comma between thousands."""
    digits: int
    unit: str = ""
    """What follows the figure in a sentence."""


STYLES = {
    "percent": Style(100, "", 1, "%"),
    "points": Style(100, "+", 1, " points"),  # A difference of rates.
    "bits": Style(1, "", 2, " bits"),
    "effect": Style(1, "+", 2, " bits"),  # A difference of bits.
    "nats": Style(1, "+", 2, " nats"),
    "correlation": Style(1, "", 3),
    "plain": Style(1, ",", 2),
}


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


class Word(NamedTuple):
    start: int
    end: int
    shade: float
    """From 0 to 1."""
    is_bold: bool
    score: str
    """What the page shows when the reader points at it."""


@dataclass(frozen=True)
class Shaded(Marked):
    """A sentence shaded word by word. Its `spans` are the edits."""

    words: Sequence[Word] = ()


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
    place: str | None = None
    """Its layer, where the row does not name one."""
    is_best: bool = False
    """Whether it is clearly the best of its row."""
    mark: str = ""
    """A sign that the table's key explains."""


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
    """Whether it stays closed when its section is opened, as a plot shows the same."""
    leads: bool = False
    """Whether it may stand unfolded under its section's answer."""
    key: str = ""
    """How to read its marks."""
    is_for_paper: bool = False
    """Whether it is shown whole, and set in LaTeX a line a row, in blocks by its first column."""

    def without_empty_columns(self) -> "ResultTable":
        kept = [n for n in range(len(self.header)) if any(row[n] is not None for row in self.rows)]
        rows = [[row[n] for n in kept] for row in self.rows]
        return replace(self, header=[self.header[n] for n in kept], rows=rows)

    def narrowed(self, names: Sequence[str], without: Sequence[str] = ()) -> "ResultTable":
        """For a terminal. Of the columns in `names`, one that never varies goes into the title."""
        columns = dict(enumerate(zip(*self.rows, strict=True)))
        shared = {
            n: f"{self.header[n]} {cells[0]}" if isinstance(cells[0], int) else str(cells[0])
            for n, cells in columns.items()
            if self.header[n] in names and len(set(cells)) == 1
        }
        kept = [n for n in columns if n not in shared and self.header[n] not in without]
        title = self.title + (f": {', '.join(shared.values())}" if shared else "")
        rows = [[row[n] for n in kept] for row in self.rows]
        return replace(self, title=title, header=[self.header[n] for n in kept], rows=rows)


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[Mapping[str, str]], Any]
    """From the colour of each task to a matplotlib Figure."""
    key: str = ""
    """How to read it."""


@dataclass
class Section:
    """One question. The page shows it, its answer, the terms they use and one plot or table.

    Everything else is folded. So a new section need only ask, and give its findings in order.
    """

    title: str
    question: str
    method: str
    """What the measurements mean, for someone who has not read the manual. A line a paragraph."""
    findings: list[str] = field(default_factory=list)
    """The first two are the answer. If it has none, the first of each model's part is."""
    elements: list[ResultTable | Plot] = field(default_factory=list)
    parts: list["Section"] = field(default_factory=list)
    """What concerns one model alone. The page folds these when there are many."""
    shows_plot: bool = True
    """False if the page's opening has much the same plot, or if it needs its method to be read."""
    answer_length: int = 2
    part_kind: str = "model"
    terms: Terms = field(default_factory=lambda: TERMS)

    def part(self, model: str) -> "Section":
        if model not in (part.title for part in self.parts):
            self.parts.append(Section(model, "", ""))
        return next(part for part in self.parts if part.title == model)

    def every_element(self) -> Iterator[ResultTable | Plot]:
        for section in (self, *self.parts):
            yield from section.elements

    @property
    def answer(self) -> list[str]:
        return self.findings[: self.answer_length]

    @property
    def lead(self) -> ResultTable | Plot | None:
        """The one plot or table that is not folded."""
        shown = (e for e in self.elements if (self.shows_plot if isinstance(e, Plot) else e.leads))
        return next(shown, None)


@dataclass(frozen=True)
class Summary:
    """What opens the page for one kind of run: sentences that could go into a paper, and a plot."""

    sentences: list[str]
    plot: Plot | None = None
    tasks: Sequence[str] = ()
    """Those that the sentences name."""
    terms: Terms = field(default_factory=lambda: TERMS)
    is_list: bool = False
    """Whether each sentence stands on a line of its own."""


def number(measurement: Measurement | None, style: str = "percent") -> Number | None:
    """A measurement as a cell, in one of the `STYLES`."""
    if measurement is None:
        return None
    scale, sign, digits, _ = STYLES[style]
    value, low, high = measurement["value"], measurement["ci_low"], measurement["ci_high"]
    interval = "" if style == "plain" else TOO_FEW
    if low is not None and low == high:
        interval = "[no interval]"  # An earlier version's bootstrap could not vary.
    elif low is not None:
        ends = [low * scale, high * scale]
        # Rounding must not make an interval look certain.
        finer = next((n for n in range(digits, 7) if len({round(e, n) for e in ends}) > 1), digits)
        interval = f"[{ends[0]:{sign}.{finer}f}, {ends[1]:{sign}.{finer}f}]"
    ranked = number(measurement.get("pair_accuracy"))
    text = f"{value * scale:{sign.replace('+', '+z')}.{digits}f}"  # Never -0.0
    return Number(text, value, low, high, interval, ranked, measurement.get("place"))


def brief(measurement: Measurement | None, style: str = "percent") -> str | None:
    """The figure without its interval, so that a table fits a terminal."""
    shown = number(measurement, style)
    return shown.text if shown else None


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


def outcome(measurement: Measurement) -> str:
    """Where a tested measurement lies against its null, in words."""
    verdict = measurement["verdict"]
    if verdict.unconfirmed:
        return f"{'above' if verdict.unconfirmed > 0 else 'below'}, but with one seed"
    return {1: "above", 0: "not clearly different", -1: "below"}[verdict.sign]


def difference_cells(difference: Measurement) -> list[Cell]:
    """A tested difference of rates, under `DIFFERENCE_COLUMNS`."""
    return [number(difference, "points"), *p_values(difference), outcome(difference)]


def cell_text(cell: Cell) -> str:
    """A cell as plain text, without its highlights or its interval."""
    if isinstance(cell, Number):
        return cell.text + cell.mark
    if isinstance(cell, Marked):
        return cell.text
    if isinstance(cell, tuple):
        return ", ".join(cell) or "none"
    return "–" if cell is None else str(cell)


def marked_pair(pairs: Pairs, normal: int, perturbed: int) -> list[Marked]:
    """The halves at these rows, each with its edit marked."""
    spans, _ = edit_spans(pairs, normal, perturbed)
    return list(map(Marked, pairs.sentences[[normal, perturbed]], spans))


def after_contexts(halves: Sequence[Marked], pairs: Pairs, rows: Sequence[int]) -> list[Marked]:
    """The halves at these rows, each after its context, which is in brackets.

    Contexts are marked where they differ. The start of a long one is left out.
    """
    if pairs.contexts is None or not any(contexts := pairs.contexts[list(rows)]):
        return list(halves)
    differing = differing_spans(*contexts) if all(contexts) else ([], [])
    found = []
    for half, context, spans in zip(halves, contexts, differing, strict=True):
        cut = max(0, len(context) - _LONGEST_CONTEXT)
        start = f"[{'…' if cut else ''}{context[cut:]}] " if context else ""
        inner, shift = len(start) - len(context) - 2, len(start)
        marks = [(a + inner, b + inner) for a, b in spans if a >= cut]
        marks += [(a + shift, b + shift) for a, b in half.spans]
        half = replace(half, text=start + half.text, spans=marks)
        if isinstance(half, Shaded):
            words = [w._replace(start=w.start + shift, end=w.end + shift) for w in half.words]
            half = replace(half, words=words)
        found.append(half)
    return found
