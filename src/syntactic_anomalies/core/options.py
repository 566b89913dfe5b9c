"""Declaring options, the options for reading files, and settings as a command line."""

import inspect
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from functools import wraps
from typing import Any, TypeVar, cast

from syntactic_anomalies.core.errors import InputError, Note, check_choice, option_name

Function = TypeVar("Function", bound=Callable[..., Any])

FORMATS = ("text", "csv", "tsv", "jsonl", "parquet", "conllu", "senteval", "cola", "glue")


def _option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass(kw_only=True)
class ReadOptions:
    """Each field is also a keyword, a command-line option and a loading-script option."""

    paragraphs: bool | None = _option(
        None, "Join the lines of a text file up to each blank one, or never."
    )
    encoding: str = _option("utf-8", "The text encoding of the input files.")
    skip_lines: int = _option(0, "Lines to pass over at the top of each file, as a title.")
    format: str | None = _option(None, f"{', '.join(FORMATS)}. Default: by the file's ending.")
    header_rows: int | None = _option(
        None, "How many rows name a table's columns. With 0, they go by their numbers."
    )
    lower_case: bool = _option(False, "The text is lower-cased, so expect no capitals.")

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("format", self.format, FORMATS)
        for flag, count in (("--skip-lines", self.skip_lines), ("--header-rows", self.header_rows)):
            if count is not None and count < 0:
                raise InputError(f"{flag} cannot be negative, as {count} is.")

    def settings(self) -> dict[str, Any]:
        """By the name of their option, with None for a default."""
        return {
            "paragraphs": self.paragraphs or None,
            "no_paragraphs": self.paragraphs is False or None,
            "encoding": None if self.encoding == "utf-8" else self.encoding,
            "skip_lines": self.skip_lines or None,
            "format": self.format,
            "header_rows": self.header_rows,
            "lower_case": self.lower_case or None,
        }


class PairReadOptions(ReadOptions):
    """For minimal pairs, whose cells keep their leading spaces, and which may be CLAMS's."""


class TreeReadOptions(ReadOptions):
    """For `--language`, which uses a CoNLL-U file's trees and not only its text."""


def takes_read_options(
    *, without: Collection[str] = (), annotate: Callable[[Field], Any] = lambda option: option.type
) -> Callable[[Function], Function]:
    """Spell out a function's `**reading` as the fields of ReadOptions.

    `help` and Typer then list them, and any other keyword is a TypeError.
    """

    def decorate(function: Function) -> Function:
        *own, _ = inspect.signature(function).parameters.values()
        added = [
            inspect.Parameter(
                option.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=option.default,
                annotation=annotate(option),
            )
            for option in fields(ReadOptions)
            if option.name not in without
        ]
        signature = inspect.signature(function).replace(parameters=[*own, *added])

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            signature.bind(*arguments, **keywords)
            return function(*arguments, **keywords)

        vars(checked)["__signature__"] = signature
        checked.__annotations__ = function.__annotations__ | {p.name: p.annotation for p in added}
        return cast(Function, checked)

    return decorate


def with_reading(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A function's `locals()` as keywords to pass on, with its `**reading` spelt out."""
    own = {name: value for name, value in arguments.items() if name != "reading"}
    return own | arguments["reading"]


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
