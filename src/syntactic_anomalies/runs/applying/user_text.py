"""The user's own text, as the sentences that `score` and `locate` read."""

import os
from collections.abc import Sequence
from itertools import count
from typing import Any

from syntactic_anomalies.core.arguments import as_list, as_sentences
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import normalize, read_tables
from syntactic_anomalies.pairs.building.language_options import raw_text_grammar


def read_sentences(
    file: PathLike | Sequence[str], column: str | None, options: ReadOptions, language: str | None
) -> tuple[list[str], list[dict[str, Any]]]:
    """The sentences, and for those of a file, the record that each came from."""
    if not isinstance(file, str | os.PathLike):
        sentences = [normalize(sentence) for sentence in as_sentences(file)]
        if "" in sentences:
            raise InputError(f"Sentence {sentences.index('') + 1} is empty.")
        places: list[dict[str, Any]] = [{}] * len(sentences)
    else:
        tables, sentences, places = read_tables(file, options), [], []
        grammar = raw_text_grammar(language)
        for table in tables:
            cells = table.paragraphs(table.text_columns(as_list(column))[0])
            source = {"file": table.origin} if len(tables) > 1 else {}
            for record, cell in zip(table.records or count(1), cells, strict=False):
                found = [
                    s for part in cell for s in grammar.split_sentences(part, options.lower_case)
                ]
                sentences += found
                places += [source | {"record": record}] * len(found)
    if not sentences:
        raise InputError("There are no sentences to score. If it is a table, check --column.")
    return sentences, places
