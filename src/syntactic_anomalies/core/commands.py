"""The settings of a build or a run, as the words of a command line."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from syntactic_anomalies.core.errors import Note, option_name


def command_words(start: Sequence[str], settings: Mapping[str, Any]) -> list[str]:
    """`settings` are named as the options are. Lists repeat an option, and True is a flag."""
    words = ["syntactic-anomalies", *start]
    for name, setting in settings.items():
        option = option_name(name)
        for value in setting if isinstance(setting, list) else [setting]:
            if value is True:
                words.append(option)
            elif value is not None and value is not False:
                words += [option, str(value)]
    return words


def as_argument(source: str | os.PathLike[str]) -> str:
    """A path that starts with a dash would be read as an option."""
    path = os.fspath(source)
    return f"./{path}" if path.startswith("-") else path


def note_unread(settings: Mapping[str, Any], files: str, note: Note) -> None:
    """Note each of these reading options that is set, in a run without the `files` it is for."""
    for name, setting in settings.items():
        if setting is not None:
            note(f"{option_name(name)} does not apply, as there is no {files} to read.")
