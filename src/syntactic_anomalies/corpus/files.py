"""Reading one file, and finding the option that helps when that fails."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import PairReadOptions, ReadOptions, TreeReadOptions
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus.arrow_tables import read_parquet
from syntactic_anomalies.corpus.delimited_table import has_delimiters, read_table
from syntactic_anomalies.corpus.headers import LONGEST_TITLE
from syntactic_anomalies.corpus.json_records import json_columns
from syntactic_anomalies.corpus.known_formats import HEADERLESS, conllu_sentences, is_conllu
from syntactic_anomalies.corpus.plain_text import has_tab_columns, text_records
from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.corpus.text_blocks import Block, below, joined, read_blocks, unzipped
from syntactic_anomalies.corpus.treebanks import read_trees

ENDINGS = {".txt": None, ".csv": "csv", ".tsv": "csv", ".parquet": "parquet", ".conllu": "conllu"}
ENDINGS |= dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl")
"""The format that each ending stands for. None: the content decides."""

_NOT_TEXT = {
    "is a spreadsheet. Save it as CSV": (".xlsx", ".xls", ".ods", ".numbers"),
    "is a document. Save it as plain text": (".docx", ".doc", ".odt", ".pdf", ".rtf", ".epub"),
    "is an archive. Unpack it": (".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar"),
}
_CHARACTERS_TRIED = 500_000


def is_data_file(path: Path) -> bool:
    return unzipped(path).suffix.lower() in ENDINGS


def is_treebank(path: Path) -> bool:
    return ENDINGS.get(unzipped(path).suffix.lower()) == "conllu"


def table_name(path: Path) -> str:
    return printable(unzipped(path).stem)


def read_file(
    path: Path, options: ReadOptions, caveat: str = "", *, batch_blocks: int | None
) -> Iterator[Table]:
    """The file in batches, of which the first settles how it is read.

    Each holds `batch_blocks` blocks, or with None the whole file. `caveat` follows any advice to
    pass an option.
    """
    name, origin = table_name(path), printable(path.name)
    ending = unzipped(path).suffix.lower()
    for fault, endings in _NOT_TEXT.items():
        if ending in endings and not options.format:
            raise InputError(f"{origin} {fault} first.")
    options = replace(options, format=options.format or ENDINGS.get(ending))
    if options.format == "parquet":
        yield from read_parquet(path, name, origin, batch_blocks)
        return
    blocks = joined(read_blocks(path, origin, options.encoding, caveat), batch_blocks)
    head = next(blocks)
    start = head.text
    if len(start) >= _CHARACTERS_TRIED:
        start = start[:_CHARACTERS_TRIED].rpartition("\n")[0]

    def others() -> Iterator[tuple[str, Table]]:
        for advice, other in _other_readings(start, name, origin, options):
            yield f"{advice} {caveat}".strip(), other

    tables = _parse(chain([head], blocks), name, origin, options)
    try:
        table = next(tables)
    except InputError as error:
        if "pass --" in str(error).lower():
            raise
        advice = next((advice for advice, _ in others()), "")
        raise type(error)(f"{error} {advice}".strip()) from error
    if table.is_plain_text and not options.format and _looks_structured(start):
        advice = next((advice for advice, _ in others()), "")
        table.remark = advice and f"{origin} was read as plain text. {advice}"
    if table.remark:
        remark(table.remark)
    yield replace(table, other_readings=others)
    yield from tables


def _parse(
    blocks: Iterable[Block], name: str, origin: str, options: ReadOptions
) -> Iterator[Table]:
    blocks = below(blocks, options.skip_lines)
    if (head := next(blocks, None)) is None:
        raise InputError(f"{origin} is empty{' below --skip-lines' if options.skip_lines else ''}.")
    blocks = chain([head], blocks)
    format = options.format or _format_of(head.text)
    if format == "jsonl":
        for columns in json_columns(blocks, origin, is_array=head.text.lstrip().startswith("[")):
            yield Table(name, origin, columns, may_gain_columns=not head.is_last)
    elif format == "conllu" and isinstance(options, TreeReadOptions):
        for trees in read_trees(blocks, origin):
            yield Table(
                name, origin, {"text": [t.text for t in trees]}, is_plain_text=True, trees=trees
            )
    elif format == "conllu":
        for sentences in conllu_sentences(blocks, origin):
            yield Table(name, origin, {"text": sentences}, is_plain_text=True)
    elif format == "text":
        remark = f"--header-rows does not apply to {origin}, which is plain text."
        for records in text_records(blocks, origin, options.paragraphs):
            yield Table(
                name,
                origin,
                {"text": list(records.values())},
                is_plain_text=True,
                records=list(records),
                remark=remark if options.header_rows else "",
            )
    else:
        of_pairs = isinstance(options, PairReadOptions)
        yield from read_table(blocks, name, origin, format, options.header_rows, of_pairs=of_pairs)


def _format_of(text: str) -> str:
    return "conllu" if is_conllu(text) else "csv" if has_tab_columns(text) else "text"


def _looks_structured(text: str) -> bool:
    return text.lstrip().startswith(("{", "[")) or has_delimiters(text.split("\n"))


def _other_readings(
    text: str, name: str, origin: str, options: ReadOptions
) -> Iterator[tuple[str, Table]]:
    """Each single change of option that reads the file without doubt, the likeliest first."""

    def attempt(**change: Any) -> Table | None:
        with suppress(InputError):
            return next(_parse([Block(text)], name, origin, replace(options, **change)))
        return None

    format = options.format or _format_of(text)
    lines = text.split("\n")
    if format == "text":
        for other in ("jsonl", "csv"):
            table = attempt(format=other)
            if table and not table.doubtful and (len(table.columns) > 1 or other == "jsonl"):
                yield f"To read it as a table, pass --format {other}.", table
        return
    for count in range(options.skip_lines + 1, options.skip_lines + LONGEST_TITLE):
        if format == "conllu" or count > len(lines) or _is_record(lines[count - 1]):
            break
        # In one column, a short sentence would pass for a header.
        table = attempt(skip_lines=count, header_rows=options.header_rows or None)
        is_sure = table and not (table.doubtful or table.remark)
        if table and is_sure and (len(table.columns) > 1 or table.find("text", "sentence")):
            yield f"To pass over what stands above the table, pass --skip-lines {count}.", table
            break
    if format in ("csv", "tsv") and options.header_rows is None:
        headless, is_table = attempt(header_rows=0), has_delimiters(lines)
        is_quoted = headless and any(line.startswith('"') for line in lines)
        is_one_cell = headless and is_table and len(headless.columns) == 1
        doubted = (as_given := attempt()) is None or as_given.doubtful
        if not (is_table or is_quoted) and (table := attempt(format="text")):
            yield "If each line is a sentence, pass --format text.", table
        elif headless and doubted and headless.prose_columns() and not is_one_cell:
            yield "If it has no header, pass --header-rows 0.", headless


def _is_record(line: str) -> bool:
    """A title is neither JSON nor a row of a known format. Passing over those would lose data."""
    return line.lstrip().startswith("{") or any(f.row.match(line) for f in HEADERLESS.values())
