"""Reading the arguments of the public functions."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from syntactic_anomalies.core.errors import InputError


def as_list(values: Any) -> list[Any]:
    """Repeatable options also take one value, or None."""
    if values is None:
        return []
    single = is_path(values) or not isinstance(values, Iterable)
    return [values] if single else list(values)


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def as_sentences(values: Any) -> list[str]:
    # Iterating over a table would give its column names.
    if isinstance(values, Mapping) or hasattr(values, "columns"):
        raise InputError("Expected sentences, not a whole table. Pass its text column.")
    sentences = as_list(values)
    for number, sentence in enumerate(sentences, start=1):
        if not isinstance(sentence, str):
            raise InputError(f"Sentence {number} must be a string, not {sentence!r:.40}.")
    return sentences
