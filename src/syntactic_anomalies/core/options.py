"""Declaring options, the options for reading files, and settings as a command line."""

import inspect
import os
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from functools import wraps
from typing import Any, TypeVar, cast

from syntactic_anomalies.core.errors import InputError, check_choice, option_name
from syntactic_anomalies.core.remarks import remark

Function = TypeVar("Function", bound=Callable[..., Any])

FORMATS = ("text", "csv", "tsv", "jsonl", "parquet", "conllu", "senteval", "cola", "glue")


@dataclass(frozen=True)
class Declaration:
    """All that the command line, a docstring and run.json need to know of an option."""

    help: str
    typed_as: Any
    """Its type on the command line, where a list is repeatable. None if only Python has it."""
    in_python: str = ""
    """What a docstring adds to the help."""
    metavar: str | None = None
    has_negative: bool = False
    """Whether a flag also has the form --no-NAME."""
    is_argument: bool = False
    """Whether it follows the command's name, without a flag."""
    is_path: bool = False
    """Whether it names files, which each machine of a run may keep in another place."""
    is_recorded: bool = True
    """Whether it is among the settings in run.json."""


def option(default: Any, typed_as: Any, help: str, **more: Any) -> Any:
    """A dataclass field that is an option. The keywords are those of `Declaration`."""
    return field(default=default, metadata={"declaration": Declaration(help, typed_as, **more)})


def declarations(options: Any) -> list[tuple[Field, Declaration]]:
    """Of a dataclass of options: its own in their order, and then those that it inherits."""
    own = list(inspect.get_annotations(options if isinstance(options, type) else type(options)))
    ordered = sorted(fields(options), key=lambda each: [*own, each.name].index(each.name))
    return [(each, each.metadata["declaration"]) for each in ordered if each.metadata]


def documenting(options: Any) -> Callable[[Function], Function]:
    """Add the help of these options to the `Args:` that end a function's docstring."""

    def decorate(function: Function) -> Function:
        text = inspect.cleandoc(function.__doc__ or "")
        lines = [text] if "\nArgs:\n" in text else [text, "", "Args:"]
        taken = inspect.signature(function).parameters
        for each, declared in declarations(options):
            if each.name in taken and f"\n    {each.name}: " not in text:
                entry = f"{each.name}: {declared.help} {declared.in_python}"
                lines += textwrap.wrap(entry, 92, initial_indent=" " * 4, subsequent_indent=" " * 8)
        function.__doc__ = "\n".join(lines)
        return function

    return decorate


@dataclass(kw_only=True)
class ReadOptions:
    """Each field is also a keyword, a command-line option and a loading-script option."""

    paragraphs: bool | None = option(
        None, bool | None, "Join the lines of a text file up to each blank one, or never."
    )
    encoding: str = option("utf-8", str, "The text encoding of the input files.")
    skip_lines: int = option(0, int, "Lines to pass over at the top of each file, as a title.")
    format: str | None = option(
        None,
        str | None,
        f"The input files' format: {', '.join(FORMATS)}. Default: by the file's ending.",
    )
    header_rows: int | None = option(
        None, int | None, "How many rows name a table's columns. With 0, they go by their numbers."
    )
    lower_case: bool = option(
        False, bool, "The text is lower-cased, so expect no capitals.", has_negative=True
    )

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


@dataclass(kw_only=True)
class PairReadOptions(ReadOptions):
    """For minimal pairs, which may be CLAMS's."""

    verbatim: bool = False
    """Whether cells keep their leading spaces."""


class StimulusReadOptions(ReadOptions):
    """For `surprisal`, whose tables may have a word in each row."""


class TreeReadOptions(ReadOptions):
    """For `--language`, which uses a CoNLL-U file's trees and not only its text."""


def takes_read_options(*, without: Collection[str] = ()) -> Callable[[Function], Function]:
    """Spell out a function's `**reading` as the fields of ReadOptions.

    `help` then lists them, and any other keyword is a TypeError.
    """

    def decorate(function: Function) -> Function:
        *own, _ = inspect.signature(function).parameters.values()
        added = [
            inspect.Parameter(
                each.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=each.default,
                annotation=each.type,
            )
            for each in fields(ReadOptions)
            if each.name not in without
        ]
        signature = inspect.signature(function).replace(parameters=[*own, *added])

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            signature.bind(*arguments, **keywords)
            return function(*arguments, **keywords)

        vars(checked)["__signature__"] = signature
        return documenting(ReadOptions)(cast(Function, checked))

    return decorate


def command_words(start: Sequence[str], settings: Mapping[str, Any]) -> list[str]:
    """`settings` are named as the options are. Lists repeat an option, and True is a flag."""
    words = ["syntactic-anomalies", *start]
    for name, setting in settings.items():
        flag = option_name(name)
        for value in setting if isinstance(setting, list) else [setting]:
            if value is True:
                words.append(flag)
            elif value is not None and value is not False:
                words += [flag, str(value)]
    return words


def as_argument(source: str | os.PathLike[str]) -> str:
    """A path that starts with a dash would be read as an option."""
    path = os.fspath(source)
    return f"./{path}" if path.startswith("-") else path


def remark_unread(settings: Mapping[str, Any], files: str) -> None:
    """Name each of these reading options that is set, in a run without the `files` it is for."""
    for name, setting in settings.items():
        if setting is not None:
            remark(f"{option_name(name)} does not apply, as there is no {files} to read.")
