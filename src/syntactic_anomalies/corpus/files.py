"""Reading one file, by its ending."""

import gzip
import json
import re
import zlib
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.read_options import ReadOptions
from syntactic_anomalies.corpus.delimited import read_delimited
from syntactic_anomalies.corpus.table import Table

ENDINGS = (".txt", ".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".conllu")

_SENTENCE_END = re.compile(r"""[.!?:]["'”’)\]]*$""")
_CONLLU_TEXT = re.compile(r"^# ?text ?= ?(.*)$", re.M)


def is_data_file(path: Path) -> bool:
    return _unzipped(path).suffix.lower() in ENDINGS


def read_file(path: Path, options: ReadOptions) -> Table:
    name, ending = _unzipped(path).stem, _unzipped(path).suffix.lower()
    if ending == ".parquet":
        try:
            return from_arrow(pq.read_table(path), name, path.name)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path.name} is not valid Parquet: {first_line(error)}") from error
    text = _read_text(path, options)
    if not text.strip():
        raise InputError(f"{path.name} is empty.")
    if ending in (".jsonl", ".ndjson", ".json"):
        return Table(name, path.name, _json_columns(text, path.name))
    if ending == ".conllu" or (_CONLLU_TEXT.search(text) and "\n1\t" in text):
        return Table(name, path.name, {"text": _conllu_sentences(text, path.name)}, plain=True)
    if ending in (".csv", ".tsv") or _has_tab_columns(text):
        return Table(name, path.name, read_delimited(text, path.name))
    records = _text_records(text, path.name, options.paragraphs)
    return Table(name, path.name, {"text": records}, plain=True)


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


def _read_text(path: Path, options: ReadOptions) -> str:
    """The text with \\n line ends. Skipped lines are blanked, so line numbers still hold."""
    opener = open if _unzipped(path) == path else gzip.open
    advice = (
        "Save it as UTF-8 text, or name its encoding with --encoding (Windows programs often "
        "write cp1252 or utf-16)."
    )
    try:
        with opener(path, "rt", encoding=options.encoding) as file:
            text = file.read().removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(f"{path.name} is not {options.encoding} text. {advice}") from error
    except LookupError as error:
        raise InputError(f"--encoding {options.encoding!r} is not a known encoding.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Could not read {path}: {first_line(error)}") from error
    if "\0" in text:
        raise InputError(f"{path.name} holds NUL bytes, so it is not plain text. {advice}")
    if options.skip_lines < 0:
        raise InputError(f"--skip-lines cannot be negative, as {options.skip_lines} is.")
    lines = text.split("\n", options.skip_lines)
    return "\n" * options.skip_lines + lines[-1] if len(lines) > options.skip_lines else ""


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


def _conllu_sentences(text: str, origin: str) -> list[str]:
    sentences = _CONLLU_TEXT.findall(text)
    first_words = len(re.findall(r"^1\t", text, re.M))
    if len(sentences) < max(first_words, 1):
        raise InputError(
            f"{origin} has {first_words} sentences but {len(sentences)} `# text = ` lines. "
            "Each sentence needs one."
        )
    return sentences


def _has_tab_columns(text: str) -> bool:
    """Raw MultiNLI and SentEval are tab-separated files that end in .txt."""
    lines = [line.strip() for line in text.split("\n", 200)[:200] if line.strip()]
    return sum("\t" in line for line in lines) >= 0.8 * len(lines) > 0


def _text_records(text: str, origin: str, paragraphs: bool | None) -> list[str]:
    lines = [line.strip() for line in text.split("\n")]
    if paragraphs:
        return [block for block in re.split(r"\n{2,}", "\n".join(lines)) if block]
    if paragraphs is None and _is_hard_wrapped(lines):
        raise InputError(
            f"{origin} looks hard-wrapped: many lines stop in mid-sentence at the same margin. "
            "Pass --paragraphs to join lines up to each blank one, or --no-paragraphs to read "
            "each line by itself."
        )
    return [line for line in lines if line]


def _is_hard_wrapped(lines: list[str]) -> bool:
    lengths = sorted(len(line) for line in lines if line)
    margin = lengths[int(0.95 * len(lengths))]
    broken = sum(
        len(line) > 0.75 * margin and following[:1].islower() and not _SENTENCE_END.search(line)
        for line, following in pairwise(lines)
    )
    return broken >= max(2, 0.2 * len(lengths))
