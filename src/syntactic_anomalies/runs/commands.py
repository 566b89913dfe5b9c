"""The command line that repeats a run."""

from collections.abc import Mapping, Sequence
from typing import Any


def command_words(start: Sequence[str], settings: Mapping[str, Any]) -> list[str]:
    """`settings` are named as the options are. Lists repeat an option, and True is a flag."""
    words = ["syntactic-anomalies", *start]
    for name, setting in settings.items():
        option = "--" + name.replace("_", "-")
        for value in setting if isinstance(setting, list) else [setting]:
            if value is True:
                words.append(option)
            elif value is not None and value is not False:
                words += [option, str(value)]
    return words
