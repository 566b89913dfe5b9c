"""The user's own text, as the sentences that `score` and `locate` read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from syntactic_anomalies.core.arguments import as_list, as_sentences
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import normalize
from syntactic_anomalies.corpus.originals import Layout
from syntactic_anomalies.corpus.sources import stream_tables
from syntactic_anomalies.pairs.building.language_options import raw_text_grammar

BATCH_SENTENCES = 2000
# A row's other fields may be far longer than its sentences.
_BATCH_CHARACTERS = 10_000_000


class Record(NamedTuple):
    """A line, paragraph or row that has sentences, or one string of a list."""

    sentences: list[str]
    place: dict[str, Any]
    origin: str
    layout: Layout | None
    """None if the source has no lines to copy."""
    original: str


@dataclass(frozen=True)
class Batch:
    sentences: list[str]
    places: list[dict[str, Any]]
    """For each sentence of a corpus, its `record`, and its `file` if there are several."""
    records: list[Record]

    @classmethod
    def of(cls, records: list[Record]) -> "Batch":
        sentences = [sentence for record in records for sentence in record.sentences]
        places = [record.place for record in records for _ in record.sentences]
        return cls(sentences, places, records)


def stream_sentences(
    file: PathLike | Sequence[str], column: str | None, options: ReadOptions, language: str | None
) -> Iterator[Batch]:
    """Batches of whole records. Only a single record may exceed `BATCH_SENTENCES`."""
    if isinstance(file, str | os.PathLike):
        records = _corpus_records(file, column, options, language)
    else:
        records = _listed_records(file)
    held: list[Record] = []
    sentences = characters = 0
    for record in records:
        is_full = sentences + len(record.sentences) > BATCH_SENTENCES
        if held and (is_full or characters > _BATCH_CHARACTERS):
            yield Batch.of(held)
            held, sentences, characters = [], 0, 0
        held.append(record)
        sentences += len(record.sentences)
        characters += len(record.original)
    if not held:
        raise InputError("There are no sentences to score. If it is a table, check --column.")
    yield Batch.of(held)


def _listed_records(listed: Sequence[str]) -> Iterator[Record]:
    given = as_sentences(listed)
    sentences = list(map(normalize, given))
    if "" in sentences:
        raise InputError(f"Sentence {sentences.index('') + 1} is empty.")
    for sentence, original in zip(sentences, given, strict=True):
        yield Record([sentence], {}, "the list", Layout("lines"), original)


def _corpus_records(
    file: PathLike, column: str | None, options: ReadOptions, language: str | None
) -> Iterator[Record]:
    streams = stream_tables(file, options, with_originals=True)
    split = raw_text_grammar(language).split_sentences
    for stream in streams:
        headers: list[str] = []
        with closing(stream.batches):
            for table in stream.batches:
                headers = headers or table.text_columns(as_list(column))
                source = {"file": table.origin} if len(streams) > 1 else {}
                for row, cell in enumerate(table.paragraphs(headers[0])):
                    if found := [s for part in cell for s in split(part, options.lower_case)]:
                        number = table.records[row] if table.records else table.first_row + row
                        original = table.originals[row] if table.originals else ""
                        place = source | {"record": number}
                        yield Record(found, place, table.origin, table.layout, original)
