"""What `compare` returns, and how a terminal and a notebook show it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from rich.cells import cell_len
from rich.text import Text

from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus.alignment import aligned
from syntactic_anomalies.corpus.words import word_spans

WIDTH = 100
"""That of text which goes to no terminal."""
_GAP = "  "
_ROUNDING_BITS = 0.001
# These would break a line, or turn round the text that follows them.
_BREAKS, _DIRECTIONS = re.compile(r"[^\S \u3000]"), re.compile("[\u202a-\u202e\u2066-\u2069]")

_Column = Sequence[tuple[str, float] | None]
"""Each sentence's word at one place, with its surprisal, if it has one there."""


@dataclass(frozen=True, repr=False)
class Comparison:
    """How surprising one model finds each of some sentences, in bits."""

    model: str
    method: str
    """sum, pll-word-l2r, pll or function."""
    sentences: list[str]
    words: list[list[tuple[str, float]]]
    """Each sentence's words with their surprisals. To a function, a sentence is one word."""
    surprisals: list[float]
    """Each sentence's total."""
    best: list[int]
    """The indices of the likeliest sentences. There are several in a tie."""
    context: str = ""
    skips_first: bool = False
    """Whether each sentence's first token scores 0."""

    @property
    def preferred(self) -> str | None:
        """The likeliest sentence, or None for a tie."""
        return self.sentences[self.best[0]] if len(self.best) == 1 else None

    def __repr__(self) -> str:
        return "\n".join(line.plain for line in terminal_lines(self, WIDTH))

    def _repr_html_(self) -> str:
        return _html(self)


def terminal_lines(shown: Comparison, width: int) -> list[Text]:
    """The words wrap at `width`. A line of carets marks where they differ, as colour may be off."""
    title, *rest = _heading(shown)
    lines = [Text(title, "bold"), *map(Text, rest), Text()]
    digits = len(str(len(shown.sentences)))
    for block in _wrapped(_columns(shown), width - digits):
        for row in range(len(shown.sentences)):
            cells = [_texts(column[row]) for column in block]
            lines.append(_line(f"{row + 1:{digits}}", [word for word, _ in cells], block))
            lines.append(_line(" " * digits, [bits for _, bits in cells], block))
        if any(carets := ["^" * _width(column) if _differs(column) else "" for column in block]):
            lines.append(_line(" " * digits, carets, block))
        lines.append(Text())
    places = len(f"{max(shown.surprisals):.2f}")
    for row, (sentence, total) in enumerate(zip(shown.sentences, shown.surprisals, strict=True)):
        line = f"{row + 1:{digits}}{_GAP}{total:{places}.2f} bits{_GAP}{_plain(sentence)}"
        lines.append(Text(line, "bold" if shown.best == [row] else ""))
    return [*lines, Text(), Text(_verdict(shown), "bold"), *map(Text, _cautions(shown))]


def _heading(shown: Comparison) -> list[str]:
    measure = "surprisal in bits"
    if shown.method.startswith("pll"):
        measure = f"negative pseudo-log-likelihood in bits ({shown.method})"
    context = [f"After: {_plain(shown.context)}"] if shown.context.strip() else []
    return [f"{_plain(shown.model)}: {measure}. Lower is likelier.", *context]


def _verdict(shown: Comparison) -> str:
    first, totals = shown.best[0], shown.surprisals
    if shown.preferred is None:
        *others, last = (str(row + 1) for row in shown.best)
        return f"A tie: sentences {', '.join(others)} and {last} have the same, lowest total."
    second = min((row for row in range(len(totals)) if row != first), key=totals.__getitem__)
    lead = totals[second] - totals[first]
    amount = f"{lead:.2f} bits" if lead >= 0.01 else f"{lead:.1g} bits"
    rival = f"sentence {second + 1}{', the next best' if len(totals) > 2 else ''}"
    doubt = " So small a lead may be rounding." if lead < _ROUNDING_BITS else ""
    return f"Sentence {first + 1} is preferred, by {amount} over {rival}.{doubt}"


def _cautions(shown: Comparison) -> Iterator[str]:
    if len({len(word_spans(sentence)) for sentence in shown.sentences}) > 1:
        yield "The sentences differ in their number of words, and a longer one tends to cost more."
    if shown.method == "function":
        yield "A function gives only totals."
    if shown.method.startswith("pll"):
        yield "A masked model sees the words on both sides, so these are not surprisals."
    if shown.skips_first:
        yield "With no start token, the first token of each sentence scores 0."


def _columns(shown: Comparison) -> list[_Column]:
    if shown.method == "function":
        return []
    places = aligned([[word for word, _ in words] for words in shown.words])
    return [
        [None if n is None else words[n] for n, words in zip(place, shown.words, strict=True)]
        for place in places
    ]


def _differs(column: _Column) -> bool:
    return len({cell and cell[0] for cell in column}) > 1


def _plain(text: str) -> str:
    """A left-to-right mark after Hebrew or Arabic keeps the columns in the order of the figures."""
    text = _DIRECTIONS.sub("\ufffd", _BREAKS.sub(" ", printable(text)))
    is_right_to_left = any(unicodedata.bidirectional(each) in ("R", "AL", "AN") for each in text)
    return f"{text}\u200e" if is_right_to_left else text


def _texts(cell: tuple[str, float] | None) -> tuple[str, str]:
    return (_plain(cell[0]), f"{cell[1]:z.2f}") if cell else ("", "")


def _width(column: _Column) -> int:
    return max(cell_len(text) for cell in column for text in _texts(cell))


def _wrapped(columns: Sequence[_Column], width: int) -> list[list[_Column]]:
    blocks: list[list[_Column]] = []
    room = 0
    for column in columns:
        if (needed := len(_GAP) + _width(column)) > room:
            blocks.append([])
            room = width
        blocks[-1].append(column)
        room -= needed
    return blocks


def _line(label: str, texts: Sequence[str], block: Sequence[_Column]) -> Text:
    line = Text(label)
    for text, column in zip(texts, block, strict=True):
        line.append(_GAP).append(text, "bold magenta" if _differs(column) else None)
        line.append(" " * (_width(column) - cell_len(text)))
    line.rstrip()
    return line


def _html(shown: Comparison) -> str:
    """The styles are inline, as a notebook lacks the report's. The classes keep MathJax off a $."""
    columns, rows = _columns(shown), []
    most = max(bits for words in shown.words for _, bits in words) or 1
    for row, (sentence, total) in enumerate(zip(shown.sentences, shown.surprisals, strict=True)):
        cells = "".join(_cell(column, row, most) for column in columns)
        cells = cells or f'<td style="text-align:left"><bdi>{escape(_plain(sentence))}</bdi></td>'
        rows.append(f"<tr><th>{row + 1}</th><td>{total:.2f}&nbsp;bits</td>{cells}</tr>")
    above, below = (
        "<br>".join([f"<b>{escape(first)}</b>", *map(escape, rest)])
        for first, *rest in (_heading(shown), [_verdict(shown), *_cautions(shown)])
    )
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{above}</p><div style="overflow-x:auto">'
        f"<table>{''.join(rows)}</table></div><p>{below}</p></div>"
    )


def _cell(column: _Column, row: int, most: float) -> str:
    if not (cell := column[row]):
        return "<td></td>"
    word, bits = map(escape, _texts(cell))
    word = f"<b><u>{word}</u></b>" if _differs(column) else word
    style = (
        f"text-align:center;white-space:nowrap;background:rgba(220,38,38,{cell[1] / most / 2:.2f})"
    )
    return f'<td style="{style}"><bdi>{word}</bdi><br><small>{bits}</small></td>'
