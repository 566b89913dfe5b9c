"""Reading one file, in the format that its ending, its content or the user names."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import (
    PairReadOptions,
    ReadOptions,
    StimulusReadOptions,
    TreeReadOptions,
)
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus.arrow_tables import read_parquet
from syntactic_anomalies.corpus.damaged_trees import DamagedTrees
from syntactic_anomalies.corpus.delimited_table import read_table
from syntactic_anomalies.corpus.json_records import json_columns
from syntactic_anomalies.corpus.known_formats import refuse_annotated_text
from syntactic_anomalies.corpus.layout_advice import (
    WRITE_TABLE_ADVICE,
    is_from_write_table,
    layout_advice,
    table_format,
)
from syntactic_anomalies.corpus.originals import Layout, OriginalLines
from syntactic_anomalies.corpus.plain_text import has_tab_columns, text_records
from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.corpus.text_blocks import Block, below, joined, read_blocks, unzipped
from syntactic_anomalies.corpus.treebanks import conllu_sentences, is_conllu, read_trees

ENDINGS = {".txt": None, ".csv": "csv", ".tsv": "csv", ".parquet": "parquet", ".conllu": "conllu"}
ENDINGS |= dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl") | {".conllup": "conllu"}
"""The format that each ending stands for. None: the content decides."""

_NOT_TEXT = {
    "is a spreadsheet. Save it as CSV": (".xlsx", ".xls", ".ods", ".numbers"),
    "is a document. Save it as plain text": (".docx", ".doc", ".odt", ".pdf", ".rtf", ".epub"),
    "is an archive. Unpack it": (".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar"),
}


def is_data_file(path: Path) -> bool:
    return unzipped(path).suffix.lower() in ENDINGS


def has_known_ending(path: Path) -> bool:
    """Whether the ending names a format, be it one that is read or not."""
    ending = unzipped(path).suffix.lower()
    return is_data_file(path) or any(ending in endings for endings in _NOT_TEXT.values())


def is_treebank(path: Path) -> bool:
    return ENDINGS.get(unzipped(path).suffix.lower()) == "conllu"


def table_name(path: Path) -> str:
    return printable(unzipped(path).stem)


def read_file(
    path: Path,
    options: ReadOptions,
    caveat: str,
    *,
    in_batches: bool,
    with_originals: bool = False,
    origin: str = "",
) -> Iterator[Table]:
    """The file as one table, or in batches of which the first settles how it is read.

    `caveat` follows any advice to pass an option. `origin` replaces the file's name in messages.
    """
    name, origin = table_name(path), printable(origin or path.name)
    ending = unzipped(path).suffix.lower()
    for fault, endings in _NOT_TEXT.items():
        if ending in endings and not options.format:
            raise InputError(f"{origin} {fault} first.")
    options = replace(options, format=options.format or ENDINGS.get(ending))
    if options.format == "parquet":
        yield from read_parquet(path, name, origin, in_batches)
        return
    kept = OriginalLines() if with_originals else None
    blocks = read_blocks(path, origin, options.encoding, caveat, kept)
    blocks = below(blocks if in_batches else [joined(blocks)], options.skip_lines)
    if (head := next(blocks, None)) is None:
        raise InputError(f"{origin} is empty{' below --skip-lines' if options.skip_lines else ''}.")
    format = options.format or _format_of(head.text, origin, caveat)
    may_hold_words = isinstance(options, StimulusReadOptions) and format != "text"
    if format not in ("conllu", "jsonl") and not may_hold_words:
        refuse_annotated_text(head.text, origin)
    if advice := layout_advice(head.text, format, options.skip_lines):
        advice = f"{advice} {caveat}".strip()
    tables = _parse(head, chain([head], blocks), name, origin, format, options, kept)
    try:
        first = next(tables)
    except InputError as error:
        raise InputError(f"{error} {advice}".strip()) from error
    yield replace(first, advice=advice)
    yield from tables


def _parse(
    head: Block,
    blocks: Iterator[Block],
    name: str,
    origin: str,
    format: str,
    options: ReadOptions,
    kept: OriginalLines | None,
) -> Iterator[Table]:
    is_array = format == "jsonl" and head.text.lstrip().startswith("[")
    if kept and (is_array or format == "conllu"):
        kept.stop()
    if format == "jsonl":
        for columns, lines in json_columns(blocks, origin, is_array=is_array):
            table = Table(name, origin, columns, may_gain_columns=not head.is_last)
            if kept and not is_array:
                table.originals, table.layout = list(map(kept.take, lines)), Layout("jsonl")
            yield table
    elif format == "conllu" and isinstance(options, TreeReadOptions):
        damaged = DamagedTrees(origin)
        for trees in read_trees(blocks, origin, damaged):
            texts = {"text": [tree.text for tree in trees]}
            yield Table(name, origin, texts, is_plain_text=True, trees=trees, damaged_trees=damaged)
    elif format == "conllu":
        for sentences in conllu_sentences(blocks, origin):
            yield Table(name, origin, {"text": sentences}, is_plain_text=True)
    elif format == "text":
        if options.header_rows:
            remark(f"--header-rows does not apply to {origin}, which is plain text.")
        # Each line of a file of pairs is a sentence, even in lower case and with no full stop.
        paragraphs = False if isinstance(options, PairReadOptions) else options.paragraphs
        # Whoever wants each record's original wants every record, a book's licence included.
        for records in text_records(blocks, origin, paragraphs, with_licences=kept is not None):
            columns = {"text": list(records.values())}
            table = Table(name, origin, columns, is_plain_text=True, records=list(records))
            if kept:
                table.originals = [kept.take(line, text) for line, text in records.items()]
                table.layout = Layout("paragraphs" if paragraphs else "lines")
            yield table
    else:
        yield from read_table(
            blocks,
            name,
            origin,
            format,
            options.header_rows,
            of_pairs=isinstance(options, PairReadOptions),
            keep_spaces=isinstance(options, PairReadOptions) and options.verbatim,
            kept=kept,
        )


def _format_of(text: str, origin: str, caveat: str) -> str:
    """For a file whose ending does not say."""
    if is_conllu(text):
        return "conllu"
    if has_tab_columns(text):
        return "csv"
    if is_from_write_table(text):
        raise InputError(f"{origin} is not running text. {WRITE_TABLE_ADVICE}")
    if format := table_format(text):
        refuse_annotated_text(text, origin)
        raise InputError(
            f"{origin} looks like a table, and its ending names no format. To read it as one, pass "
            f"--format {format}, and if each line is running text, --format text. {caveat}".strip()
        )
    return "text"
