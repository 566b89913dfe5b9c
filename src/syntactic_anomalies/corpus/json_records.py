"""JSON Lines, or one JSON array, as columns."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.text_blocks import Block, end_of_lines, recut

_BEFORE_ITEM = re.compile(r"\s*([\[,])\s*")


def json_columns(
    blocks: Iterable[Block], origin: str, *, is_array: bool
) -> Iterator[tuple[dict[str, list[Any]], list[int]]]:
    """The columns of each block, and unless it is part of an array, the line of each record.

    A key that an earlier record had stays a column.
    """
    headers: dict[str, None] = {}
    row = 0
    held: list[Any] = []
    lines: list[int] = []
    for block in recut(blocks, _end_of_items if is_array else end_of_lines, origin):
        by_line = {} if is_array else _lines(block, origin)
        records = _items(block, origin) if is_array else list(by_line.values())
        records = [{"text": record} if isinstance(record, str) else record for record in records]
        for record in records:
            row += 1
            if not isinstance(record, dict):
                raise InputError(
                    f"{origin}, record {row}: expected a JSON object, not {record!r:.40}."
                )
        headers |= dict.fromkeys(header for record in records for header in record)
        # Empty objects at the top wait for a first column, since they count as rows.
        held += records
        lines += by_line
        if headers and held:
            yield {header: [record.get(header) for record in held] for header in headers}, lines
            held, lines = [], []
    if not headers:
        raise InputError(f"{origin} holds no records.")


def _lines(block: Block, origin: str) -> dict[int, Any]:
    lines = enumerate(block.text.split("\n"), block.line)
    return {line: _parsed(text, line, origin) for line, text in lines if text.strip()}


def _items(block: Block, origin: str) -> list[Any]:
    """A part of an array starts at its bracket or at a comma, and is made an array again."""
    text = re.sub(r"[\[,]", "[", block.text, count=1)
    return _parsed(text if block.is_last else text + "]", block.line, origin)


def _end_of_items(text: str) -> int:
    """The place of the last comma that follows a whole item."""
    decoder, end, place = json.JSONDecoder(), 0, 0
    while before := _BEFORE_ITEM.match(text, place):
        end = before.start(1) if place else 0
        try:
            place = decoder.raw_decode(text, before.end())[1]
        except json.JSONDecodeError as error:
            is_cut_off = error.pos > len(text) - 20 or error.msg.startswith("Unterminated")
            return end if is_cut_off else len(text)  # Parsing the block then reports the fault.
        except (ValueError, RecursionError):
            return len(text)
    return end if len(text[place:].strip()) < 20 else len(text)


def _parsed(document: str, line: int, origin: str) -> Any:
    try:
        return json.loads(document)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{origin}, line {line - 1 + getattr(error, 'lineno', 1)}: not valid JSON "
            f"({getattr(error, 'msg', 'too large')}). Expected one object a line, or one array."
        ) from error
