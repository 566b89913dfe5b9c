"""Running text: a record a line or a paragraph, without what surrounds the prose."""

import re
from itertools import groupby, pairwise

from syntactic_anomalies.core.errors import InputError

_SENTENCE_END = re.compile(r"""[.!?:]["'”’)\]_]*$""")
_SPEAKER = re.compile(r"^\*?\w[\w .-]{0,24}: *\t")
_GUTENBERG_START = re.compile(
    r"\*+ ?START OF (?:\w+ ){0,2}PROJECT GUTENBERG|\*END\* ?THE SMALL PRINT", re.I
)
_GUTENBERG_END = re.compile(r"\** ?END OF (?:\w+ ){0,2}PROJECT GUTENBERG", re.I)
_EMPHASIS = re.compile(r"(?<!_)_([^_]+)_(?!_)")


def has_tab_columns(text: str) -> bool:
    """Raw MultiNLI and SentEval are tab-separated files that end in .txt."""
    lines = [line.strip() for line in text.split("\n", 200)[:200] if line.strip()]
    return sum("\t" in _SPEAKER.sub("", line) for line in lines) >= 0.8 * len(lines) > 0


def text_records(text: str, origin: str, paragraphs: bool | None) -> dict[int, str]:
    """Each record by the line on which it starts. A transcript's speakers are left out."""
    lines = [_SPEAKER.sub("", line.lstrip()).strip() for line in text.split("\n")]
    book = _gutenberg_body(lines)
    lines = book or lines
    if not any(lines):
        raise InputError(f"{origin} holds no text but for speakers' names or a licence.")
    if paragraphs is None and _is_hard_wrapped(lines):
        raise InputError(
            f"{origin} looks hard-wrapped: many lines stop in mid-sentence at the same margin. "
            "Pass --paragraphs to join lines up to each blank one, or --no-paragraphs to read "
            "each line by itself."
        )
    records = {number: line for number, line in enumerate(lines, start=1) if line}
    if paragraphs:
        # Within a run of lines, the line's number and its place among the records rise together.
        runs = groupby(enumerate(records), key=lambda entry: entry[1] - entry[0])
        blocks = ([number for _, number in run] for _, run in runs)
        records = {block[0]: "\n".join(map(records.__getitem__, block)) for block in blocks}
    if book:  # Project Gutenberg writes italics as _this_.
        records = {number: _EMPHASIS.sub(r"\1", record) for number, record in records.items()}
    return records


def _gutenberg_body(lines: list[str]) -> list[str] | None:
    """The lines with all but the books blanked, or None if Project Gutenberg's marks are absent."""
    starts = {n for n, line in enumerate(lines) if _GUTENBERG_START.match(line)}
    ends = {n for n, line in enumerate(lines) if _GUTENBERG_END.match(line)}
    if not (starts or ends):
        return None
    body, inside = [], min(starts | ends) in ends
    for number, line in enumerate(lines):
        inside = inside and number not in ends
        body.append(line if inside and number not in starts else "")
        inside = inside or number in starts
    return body


def _is_hard_wrapped(lines: list[str]) -> bool:
    lengths = sorted(len(line) for line in lines if line)
    margin = lengths[int(0.95 * len(lengths))]
    broken = sum(
        len(line) > 0.75 * margin and following[:1].islower() and not _SENTENCE_END.search(line)
        for line, following in pairwise(lines)
    )
    return broken >= max(2, 0.2 * len(lengths))
