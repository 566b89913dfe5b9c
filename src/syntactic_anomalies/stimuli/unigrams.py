"""The corpus of `--unigrams`, in which tokens are counted."""

from collections.abc import Iterator
from contextlib import closing

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus.sources import can_be_read_again, source_fingerprint, stream_tables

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
                    headers = headers or table.prose_columns()
                    if not headers:
                        raise InputError(
                            f"{table.origin} has no sentences. A list of words won't do."
                        )
                    for header in headers:
                        yield from filter(None, (" ".join(t.split()) for t in table.texts(header)))
    except InputError as error:
        raise InputError(f"--unigrams: {error} {_ADVICE}") from error
