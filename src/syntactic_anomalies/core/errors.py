"""Errors that the user can fix, and warnings about their input."""

import difflib
from collections import Counter
from collections.abc import Iterable
from typing import SupportsFloat

DEMO_NOTICE = "This is demo data: a small model-written sample. Do not publish figures from it."


class InputError(ValueError):
    """Says what failed, the usual cause and the fix. The CLI prints it without a traceback."""


class ForeignFolder(InputError):
    """A path or Hub id is not the kind of folder that one of our commands writes."""


class BrokenModel(InputError):
    """The fault lies in this model's own files or weights, so other models may still run."""


class InputWarning(UserWarning):
    """The category of every remark."""


def check_choice(kind: str, name: str, choices: Iterable[str]) -> None:
    """Refuse an unknown name, suggesting the nearest known one."""
    known = list(choices)
    if not isinstance(name, str):
        raise InputError(
            f"Give the {kind} by name, not as a {type(name).__name__}. "
            f"Choose from: {', '.join(known)}."
        )
    if name in known:
        return
    nearest = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")


def option_name(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def check_positive(**counts: int | None) -> None:
    """Refuse a count below 1. Keywords are the options' names; None means no limit."""
    for option, count in counts.items():
        flag = option_name(option)
        if not isinstance(count, SupportsFloat | None):
            raise InputError(f"{flag} takes one number, a count, and not {count!r}.")
        if count is not None and count < 1:
            raise InputError(f"{flag} must be at least 1, not {count}.")


def first_line(error: BaseException) -> str:
    """The first line of a library's error, to quote in ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def count_reasons(reasons: Counter[str], most: int | None = None) -> str:
    """Why rows were left out, commonest first, to quote in a message."""
    return "; ".join(f"{reason} ({count:,})" for reason, count in reasons.most_common(most))
