"""Reading one file, and finding the option that helps when that fails."""

import gzip
import json
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from syntactic_anomalies.core.errors import InputError, InputWarning, first_line
from syntactic_anomalies.core.printable import printable
from syntactic_anomalies.core.read_options import PairReadOptions, ReadOptions
from syntactic_anomalies.corpus.delimited_table import has_delimiters, read_table
from syntactic_anomalies.corpus.headers import LONGEST_TITLE
from syntactic_anomalies.corpus.known_formats import HEADERLESS, conllu_sentences, is_conllu
from syntactic_anomalies.corpus.plain_text import has_tab_columns, text_records
from syntactic_anomalies.corpus.table import Table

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
    return _unzipped(path).suffix.lower() in ENDINGS


def read_file(path: Path, options: ReadOptions, caveat: str = "") -> Table:
    """`caveat` follows any advice to pass an option."""
    name, origin = printable(_unzipped(path).stem), printable(path.name)
    ending = _unzipped(path).suffix.lower()
    for fault, endings in _NOT_TEXT.items():
        if ending in endings and not options.format:
            raise InputError(f"{origin} {fault} first.")
    options = replace(options, format=options.format or ENDINGS.get(ending))
    if options.format == "parquet":
        try:
            with path.open("rb") as file:
                return from_arrow(pq.read_table(file), name, origin)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{origin} is not valid Parquet: {first_line(error)}") from error
    text = read_text(path, origin, options.encoding, caveat)
    start = text if len(text) < _CHARACTERS_TRIED else text[:_CHARACTERS_TRIED].rpartition("\n")[0]

    def others() -> Iterator[tuple[str, Table]]:
        for advice, other in _other_readings(start, name, origin, options):
            yield f"{advice} {caveat}".strip(), other

    try:
        table = _parse(text, name, origin, options)
    except InputError as error:
        if "pass --" in str(error).lower():
            raise
        advice = next((advice for advice, _ in others()), "")
        raise InputError(f"{error} {advice}".strip()) from error
    if table.plain and not options.format and _looks_structured(start):
        advice = next((advice for advice, _ in others()), "")
        table.remark = advice and f"{origin} was read as plain text. {advice}"
    if table.remark:
        warnings.warn(table.remark, InputWarning, stacklevel=2)
    return replace(table, other_readings=others)


def _parse(text: str, name: str, origin: str, options: ReadOptions) -> Table:
    # Skipped lines are blanked, so that line numbers still hold.
    lines = text.split("\n", options.skip_lines)
    text = "\n" * options.skip_lines + lines[-1] if len(lines) > options.skip_lines else ""
    if not text.strip():
        raise InputError(f"{origin} is empty{' below --skip-lines' if options.skip_lines else ''}.")
    format = options.format or _format_of(text)
    if format == "jsonl":
        return Table(name, origin, _json_columns(text, origin))
    if format == "conllu":
        return Table(name, origin, {"text": conllu_sentences(text, origin)}, plain=True)
    if format != "text":
        of_pairs = isinstance(options, PairReadOptions)
        return read_table(text, name, origin, format, options.header_rows, of_pairs=of_pairs)
    records = text_records(text, origin, options.paragraphs)
    table = Table(name, origin, {"text": list(records.values())}, plain=True, records=list(records))
    if options.header_rows:
        table.remark = f"--header-rows does not apply to {origin}, which is plain text."
    return table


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
            return _parse(text, name, origin, replace(options, **change))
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


def from_arrow(table: pa.Table, name: str, origin: str) -> Table:
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    class_names = {
        header: feature["names"]
        for header, feature in metadata.get("info", {}).get("features", {}).items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
    columns = dict(zip(table.column_names, table.columns, strict=True))
    return Table(name, origin, columns, class_names)


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_text(path: Path, origin: str, encoding: str, caveat: str = "") -> str:
    """The text with \\n line ends."""
    opener = open if _unzipped(path) == path else gzip.open
    advice = (
        "If it is text, save it as UTF-8, or name its encoding with --encoding (Windows programs "
        f"often write cp1252 or utf-16). {caveat}"
    ).strip()
    try:
        with opener(path, "rt", encoding=encoding) as file:
            text = file.read().removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(f"{origin} is not {encoding} text. {advice}") from error
    except LookupError as error:
        raise InputError(f"--encoding {encoding!r} is not a known encoding.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Could not read {printable(str(path))}: {first_line(error)}") from error
    if "\0" in text:
        raise InputError(f"{origin} holds NUL bytes, so it is not plain text. {advice}")
    return text


def _json_columns(text: str, origin: str) -> dict[str, list[Any]]:
    is_array = text.lstrip().startswith("[")
    records: list[Any] = []
    for offset, document in enumerate([text] if is_array else text.split("\n")):
        if not document.strip():
            continue
        try:
            parsed = json.loads(document)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{origin}, line {offset + getattr(error, 'lineno', 1)}: not valid JSON "
                f"({getattr(error, 'msg', 'too large')}). Expected one object a line, or one array."
            ) from error
        records.extend(parsed if is_array else [parsed])
    records = [{"text": record} if isinstance(record, str) else record for record in records]
    for row, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise InputError(f"{origin}, record {row}: expected a JSON object, not {record!r:.40}.")
    headers = dict.fromkeys(header for record in records for header in record)
    if not headers:
        raise InputError(f"{origin} holds no records.")
    return {header: [record.get(header) for record in records] for header in headers}
