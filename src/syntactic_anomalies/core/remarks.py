"""Remarks: what a user should know about the input, or about a figure."""

import inspect
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path

from syntactic_anomalies.core.errors import InputWarning
from syntactic_anomalies.core.paths import PACKAGE

_OPEN: ContextVar[tuple["Remarks", ...]] = ContextVar("remarks", default=())


class Remarks:
    """Inside `with`, it keeps each distinct remark. Of nested ones, the innermost does."""

    def __init__(self, reword: Callable[[str], str] = str) -> None:
        self.texts: list[str] = []
        self.reword = reword
        self.shown: set[str] = set()

    def __enter__(self) -> list[str]:
        self._token = _OPEN.set((*_OPEN.get(), self))
        return self.texts

    def __exit__(self, *failure: object) -> None:
        _OPEN.reset(self._token)


def remark(text: str) -> None:
    """Warn in the terminal or in Python, and add to the notes of the run that is under way."""
    if keepers := _OPEN.get():
        outermost, innermost = keepers[0], keepers[-1]
        text = innermost.reword(text)
        if text not in innermost.texts:
            innermost.texts.append(text)
        if text in outermost.shown:
            return
        outermost.shown.add(text)
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_back and _is_ours(frame.f_code.co_filename):
        frame = frame.f_back
    # Without a registry, Python shows it again in a later run, to which it applies as well.
    place = frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__name__")
    warnings.warn_explicit(text, InputWarning, *place)


def _is_ours(file: str) -> bool:
    return Path(file).is_relative_to(PACKAGE) or Path(file).name in (
        "contextlib.py",
        "functools.py",
    )
