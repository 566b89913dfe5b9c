"""The user's own Python functions, named on the command line as `python:MODULE:FUNCTION`."""

import importlib
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError, first_line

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
