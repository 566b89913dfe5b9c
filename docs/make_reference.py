"""Writes docs/reference.md from the commands' help and the functions' signatures."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import typer

import syntactic_anomalies as sa
from syntactic_anomalies.cli import app

PAGE = Path(__file__).with_name("reference.md")
OPENING = """\
# Reference

<!-- `make reference` writes this page from the code. Change the help there. -->

Every command is also a function of `syntactic_anomalies`, here `sa`. An option is a keyword of that
function: `--max-pairs 800` is `max_pairs=800`, a flag is `True` or `False`, and a repeatable option
takes a list. `help(sa.probe)` adds what only Python can pass, such as loaded models and datasets.
"""


class Entry(NamedTuple):
    """An option or an argument, but for its default, which may differ between commands."""

    name: str
    value: str
    help: str


def commands(group: Any = None) -> dict[str, Any]:
    """By the words that start them."""
    found = {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            found |= {f"{name} {word}": each for word, each in commands(command).items()}
        else:
            found[name] = command
    return found


def function_name(command: str) -> str:
    return command.replace(" ", ".").replace("-", "_")


def entries(command: Any) -> Iterator[tuple[Entry, str]]:
    """Arguments first. Each comes with its default, which may be taken out of its help."""
    for each in sorted(command.params, key=attrgetter("param_type_name")):
        help, _, default = each.help.partition(" Default: ")
        default = prose(default.removesuffix("."))
        if each.param_type_name == "argument":
            name = each.name.upper() + ("..." if each.nargs == -1 else "")
        else:
            name = ", ".join([*each.opts, *each.secondary_opts])
        if each.default is True:
            default = "on"
        elif each.default is not None and each.default is not False:
            default = f"`{each.default[0] if each.multiple else each.default}`"
        yield Entry(name, each.metavar or "", help), default


def prose(text: str) -> str:
    """Help is plain text, in which Markdown would take these for its own marks."""
    return re.sub(r"(?<![\w`-])--[a-z-]*[a-z]", r"`\g<0>`", re.sub(r"[*<]", r"\\\g<0>", text))


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def table(*header: str) -> list[str]:
    return [row(*header), "|---" * len(header) + "|"]


def option_row(entry: Entry, *cells: str) -> str:
    return row(f"`{f'{entry.name} {entry.value}'.strip()}`", prose(entry.help), *cells)


def python_call(name: str) -> str:
    parameters = inspect.signature(attrgetter(function_name(name))(sa)).parameters.values()
    leading = [p for p in parameters if p.kind != p.KEYWORD_ONLY]
    words = [("*" if p.kind == p.VAR_POSITIONAL else "") + p.name for p in leading]
    return f"`sa.{function_name(name)}({', '.join([*words, '...'])})`"


def page() -> str:
    defaults: dict[Entry, dict[str, str]] = defaultdict(dict)
    for name, command in commands().items():
        for entry, default in entries(command):
            defaults[entry][name] = default
    shared = {e: each for e, each in defaults.items() if len(each) > 1 and e.name[0] == "-"}
    # Where the commands' defaults differ, each command gives its own.
    common = {e: d for e, each in shared.items() for d in each.values() if {d} == {*each.values()}}

    lines = [OPENING, *table("Command", "In Python")]
    for name in commands():
        lines.append(row(f"[`{name}`](#{name.replace(' ', '-')})", python_call(name)))
    others = sorted(set(sa.__all__) - {function_name(name).split(".")[0] for name in commands()})
    lines += ["", f"Only Python has {', '.join(f'`sa.{name}`' for name in others)}."]
    for name, command in commands().items():
        lines += ["", f"## {name}", "", prose(" ".join(command.help.split())), ""]
        lines += table("Option", "Meaning", "Default")
        lines += [option_row(e, default) for e, default in entries(command) if e not in shared]
        also = [
            f"`{entry.name.split(',')[0]}`" + ("" if entry in common else f" (default {default})")
            for entry, default in entries(command)
            if entry in shared
        ]
        if also:
            lines += ["", f"[Shared](#shared-options): {', '.join(also)}."]
    lines += ["", "## Shared options", "", *table("Option", "Meaning", "Default", "Commands")]
    for entry in sorted(shared):
        lines.append(option_row(entry, common.get(entry, "by command"), ", ".join(shared[entry])))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
