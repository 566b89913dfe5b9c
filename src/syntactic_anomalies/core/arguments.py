"""Reading the arguments of the public functions, among them `python:MODULE:FUNCTION`."""

import importlib
import os
import runpy
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError, first_line


def as_list(values: Any) -> list[Any]:
    """Repeatable options also take one value, or None."""
    if values is None:
        return []
    single = is_path(values) or not isinstance(values, Iterable)
    return [values] if single else list(values)


def as_several(datasets: Any) -> list[Any]:
    """A dataset in memory is iterable too, so only a list or a tuple holds several."""
    return as_list(datasets) if isinstance(datasets, list | tuple | None) else [datasets]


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


def as_contexts(context: Any, count: int) -> list[str]:
    """One for each of `count` sentences. A sentence without a context gets an empty one."""
    if context is None or isinstance(context, str):
        return [context or ""] * count
    contexts = ["" if each is None else each for each in context]
    if len(contexts) != count:
        raise InputError(
            f"context= has {len(contexts):,} texts for {count:,} sentences. Pass one text for all "
            "of them, or a list with one for each."
        )
    for number, each in enumerate(contexts, start=1):
        if not isinstance(each, str):
            raise InputError(f"Context {number} is {each!r:.40}. Each must be text, or None.")
    return contexts


CALLABLE_PREFIX = "python:"


def import_callable(target: str) -> Callable[..., Any]:
    """`target` is `MODULE:FUNCTION` or `FILE.py:FUNCTION`. It must come from the user directly."""
    source, _, name = target.rpartition(":")
    if not source:
        raise InputError(
            f"Write python:MODULE:FUNCTION or python:FILE.py:FUNCTION, not {target!r}."
        )
    folder = str(Path(source).resolve().parent if source.endswith(".py") else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        names = (
            runpy.run_path(source)
            if source.endswith(".py")
            else vars(importlib.import_module(source))
        )
    except (ImportError, OSError, SyntaxError) as error:
        raise InputError(f"Could not import {source}: {first_line(error)}") from error
    if not callable(names.get(name)):
        raise InputError(f"{source} has no function {name!r}.")
    return names[name]


def callable_name(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)
