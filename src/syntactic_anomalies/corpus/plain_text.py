"""Running text: a record a line or a paragraph, without what surrounds the prose."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.text_blocks import Block, end_of_lines, end_of_paragraphs, recut

_SENTENCE_END = re.compile(r"""[.!?:]["'”’)\]_]*$""")
_SPEAKER = re.compile(r"^\*?\w[\w .-]{0,24}: *\t")
_GUTENBERG_START = re.compile(
    r"\*+ ?START OF (?:\w+ ){0,2}PROJECT GUTENBERG|\*END\* ?THE SMALL PRINT", re.I
)
_GUTENBERG_END = re.compile(r"\** ?END OF (?:\w+ ){0,2}PROJECT GUTENBERG", re.I)
# In lines. With no limit, one stray mark would cost a large corpus all the text after it.
_LONGEST_LICENCE = 1000
_EMPHASIS = re.compile(r"(?<!_)_([^_]+)_(?!_)")


def has_tab_columns(text: str) -> bool:
    """Whether most lines have tabs, as in the .txt files of raw MultiNLI and SentEval."""
    lines = [line.strip() for line in text.split("\n", 200)[:200] if line.strip()]
    return sum("\t" in _SPEAKER.sub("", line) for line in lines) >= 0.8 * len(lines) > 0


def text_records(
    blocks: Iterable[Block], origin: str, paragraphs: bool | None, *, with_licences: bool
) -> Iterator[dict[int, str]]:
    """Each record by the line on which it starts. A transcript's speakers are left out."""
    books, is_first = _GutenbergBooks(), True
    for block in recut(blocks, end_of_paragraphs if paragraphs else end_of_lines, origin):
        lines = list(map(str.strip, block.text.split("\n")))
        if "\t" in block.text:
            lines = [_SPEAKER.sub("", line.lstrip()).strip() for line in block.text.split("\n")]
        books.blank_licences(list(lines) if with_licences else lines, block)
        records = {number: line for number, line in enumerate(lines, block.line) if line}
        if not records:
            continue
        if is_first and paragraphs is None and _is_hard_wrapped(lines):
            fault = "looks hard-wrapped: many lines stop in mid-sentence at the same margin"
            if not any(" " in line for line in lines):
                fault = "has one word on each line"
            raise InputError(
                f"{origin} {fault}. "
                "Pass --paragraphs to join lines up to each blank one, or --no-paragraphs to read "
                "each line by itself."
            )
        is_first = False
        if paragraphs:
            # In a run of lines, a line's number and its place among the records rise together.
            runs = groupby(enumerate(records), key=lambda entry: entry[1] - entry[0])
            numbers = ([number for _, number in run] for _, run in runs)
            records = {run[0]: "\n".join(map(records.__getitem__, run)) for run in numbers}
        if books.found:  # Project Gutenberg writes italics as _this_.
            records = {number: _EMPHASIS.sub(r"\1", record) for number, record in records.items()}
        yield records
    if is_first:
        raise InputError(f"{origin} holds no text but for speakers' names or a licence.")


class _GutenbergBooks:
    """Follows Project Gutenberg's START and END lines from one block to the next."""

    def __init__(self) -> None:
        self.found = False
        self._last_blanked = 0

    def blank_licences(self, lines: list[str], block: Block) -> None:
        has_marks = any(part in block.text for part in ("UTENBERG", "utenberg", "*END*"))
        if not has_marks and self._last_blanked < block.line:
            return
        for index, line in enumerate(lines):
            number = block.line + index
            if _GUTENBERG_START.match(line):
                if not self.found:
                    top = max(0, index - _LONGEST_LICENCE)
                    lines[top:index] = [""] * (index - top)
                self.found, self._last_blanked = True, number
            elif _GUTENBERG_END.match(line):
                self.found, self._last_blanked = True, number + _LONGEST_LICENCE
            if number <= self._last_blanked:
                lines[index] = ""


def _is_hard_wrapped(lines: list[str]) -> bool:
    lengths = sorted(len(line) for line in lines if line)
    margin = lengths[int(0.95 * len(lengths))]
    broken = sum(
        len(line) > 0.75 * margin and following[:1].islower() and not _SENTENCE_END.search(line)
        for line, following in pairwise(lines)
    )
    return broken >= max(2, 0.2 * len(lengths))
