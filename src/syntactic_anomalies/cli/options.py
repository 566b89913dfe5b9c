"""Options that several commands share, and turning declared options into Typer's."""

import inspect
from collections.abc import Callable, Collection, Mapping
from copy import copy
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from syntactic_anomalies.core.errors import InputError, option_name
from syntactic_anomalies.core.options import Declaration, Function, ReadOptions, declarations
from syntactic_anomalies.runs.options import Options

Out = Annotated[Path, Option(help="The folder to write. An earlier dataset in it is kept aside.")]
Seed = Annotated[int, Option(help="Decides every random choice.")]
Parser = Annotated[str, Option(help="A spaCy pipeline's name or folder.")]
Split = Annotated[
    list[str] | None, Option(help="A Hub dataset's split to read. Repeatable. Default: all.")
]


class Command(TyperCommand):
    """Refuses an option that is given twice and takes one value. Typer would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        single = [p for p in self.params if p.param_type_name == "option" and not p.multiple]
        lenient = copy(self)
        lenient.params = [copy(each) for each in self.params]
        for each in lenient.params:
            each.multiple = each.param_type_name == "option"
        given = lenient.make_parser(ctx).parse_args(list(args))[0]
        for each in single:
            values = given.get(each.name)
            if isinstance(values, list) and len(set(values)) > 1:
                flag = " or ".join([*each.opts, *each.secondary_opts])
                raise InputError(f"{flag} is given {len(values)} times, and takes one value.")
        return super().parse_args(ctx, args)


def takes(*classes: Any, without: Collection[str] = ()) -> Callable[[Function], Function]:
    """Give a command the options that these dataclasses declare. It receives them as keywords."""

    def decorate(command: Function) -> Function:
        *own, _ = inspect.signature(command).parameters.values()
        declared = [each for options in classes for each in declarations(options)]
        added = [
            _parameter(field.name, field.default, declaration)
            for field, declaration in declared
            if declaration.typed_as and field.name not in without
        ]
        vars(command)["__signature__"] = inspect.Signature([*own, *added])
        command.__annotations__ |= {each.name: each.annotation for each in added}
        return command

    return decorate


def takes_options(options: type[Options]) -> Callable[[Function], Function]:
    """Give a command these options, and those for reading files if it reads any."""
    if options.unread is None:
        return takes(options)
    return takes(options, ReadOptions, without=options.unread)


def gathered(options: Any, given: dict[str, Any]) -> Any:
    """The keywords that such a command received, as its `options`."""
    reading = {
        each.name: given.pop(each.name) for each in fields(ReadOptions) if each.name in given
    }
    return options(**given, reading=reading)


def reads_files(*, without: Collection[str] = ()) -> Callable[[Function], Function]:
    """Give a command the reading options, which it receives as `**reading`."""
    return takes(ReadOptions, without=without)


def with_reading(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A command's `locals()` as keywords to pass on, with its `**reading` spelt out."""
    own = {name: value for name, value in arguments.items() if name != "reading"}
    return own | arguments["reading"]


def _parameter(name: str, default: Any, declared: Declaration) -> inspect.Parameter:
    kind = declared.typed_as
    if declared.is_argument:
        required: Any = Annotated[kind, Argument(help=declared.help)]
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=required)
    if kind == list[str] and default is not None:
        default = [default]
    flags = [option_name(name)] if kind is bool and not declared.has_negative else []
    shown = default is not None and default is not False
    option = Option(*flags, help=declared.help, metavar=declared.metavar, show_default=shown)
    annotation: Any = Annotated[kind | None if default is None else kind, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )
