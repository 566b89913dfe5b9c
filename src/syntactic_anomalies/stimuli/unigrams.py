"""The corpus of `--unigrams`, in which tokens are counted."""

from collections.abc import Iterator
from contextlib import closing

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus.sources import can_be_read_again, source_fingerprint, stream_tables
from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.corpus.words import word_spans

_ADVICE = "No option applies to it, so save it as running text in UTF-8."


def corpus_fingerprint(source: PathLike) -> str:
    """It also refuses a corpus whose start cannot be read, before a model is loaded."""
    if not can_be_read_again(source):
        raise InputError("--unigrams is read once for each tokenizer, so it cannot be a pipe.")
    next(corpus_texts(source))
    return source_fingerprint(source)


def corpus_texts(source: PathLike) -> Iterator[str]:
    """Each line of a text, and each cell of a table's columns of sentences."""
    try:
        for stream in stream_tables(source, ReadOptions(paragraphs=False)):
            with closing(stream.batches) as batches:
                headers: list[str] = []
                for table in batches:
                    headers = headers or [h for h in table.columns if _is_running(table, h)]
                    if not headers:
                        raise InputError(
                            f"{table.origin} has no sentences, and a list of words will not do."
                        )
                    for header in headers:
                        yield from filter(None, (" ".join(t.split()) for t in table.texts(header)))
    except InputError as error:
        raise InputError(f"--unigrams: {error} {_ADVICE}") from error


def _is_running(table: Table, header: str) -> bool:
    """Most lines of speech may be short. A script without spaces has a span for each letter."""
    cells = [cell for cell in table.first_cells(header) if isinstance(cell, str) and cell.strip()]
    long = sum(len(cell.split()) > 2 or len(word_spans(cell)) > 6 for cell in cells)
    return header not in table.class_names and 5 * long > len(cells)
