"""A user's table of published figures, set beside the lines of the table of phenomena."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.results.benchmarks.catalogue import plain_name
from syntactic_anomalies.results.benchmarks.phenomena import Line, Phenomenon, Published

_WHOLE = ("overall", "all", "average", "avg", "mean", "total")
_NO_FIGURE = re.compile(r"[-–—]*|n/?a|nan", re.I)
_FIGURE = re.compile(r"((?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?) ?(%?)", re.ASCII)
# What the exported table has beside its figures, so that it can be read back.
_NO_MODEL = re.compile(r"tasks|pairs|clearly best|.* (ci low|ci high|mark)")
_LAYOUT = (
    "Give it a column `model` and one for each phenomenon or task, with `overall` for the whole "
    "benchmark."
)


class _Cell(NamedTuple):
    model: str
    benchmark: str
    """Empty if the table does not say."""
    name: str
    """That of a task or a phenomenon, as it is written."""
    text: str


def with_published(lines: Sequence[Line], tables: Sequence[Table]) -> list[Line]:
    """A line takes the figures of its very tasks if they are all given, and else its own."""
    if not lines:
        raise InputError("--published adds to the results of `prefer`, and no folder has any.")
    benchmarks: dict[str, list[Phenomenon]] = defaultdict(list)
    for line in lines:
        benchmarks[_source(line.phenomenon)].append(line.phenomenon)
    figures: dict[str, dict[str, dict[str, float]]] = {label: {} for label in benchmarks}
    for table in tables:
        cells = [cell for cell in _cells(table) if not _NO_FIGURE.fullmatch(cell.text)]
        if not all(cell.model for cell in cells):
            raise InputError(f"{table.origin} has a figure whose row or column names no model.")
        rates = _rates(cells, table.origin)
        for cell, rate, (label, name) in zip(
            cells, rates, _places(cells, benchmarks, table.origin), strict=True
        ):
            own = figures[label].setdefault(cell.model, {}) if label else {}
            if own.setdefault(name, rate) != rate:
                raise InputError(f"{table.origin} has two figures of {cell.model} for {cell.name}.")
    found = []
    for line in lines:
        part, models = line.phenomenon, figures[_source(line.phenomenon)]
        is_only = len(benchmarks[_source(part)]) == 1
        own_figures = {model: _figure(part, own, is_only) for model, own in models.items()}
        found.append(line._replace(published={m: f for m, f in own_figures.items() if f}))
    for model in dict.fromkeys(model for own in figures.values() for model in own):
        if not any(model in line.published for line in found):
            remark(f"None of the published figures of {model} fits a line of the table.")
    return found


def _source(part: Phenomenon) -> str:
    """A benchmark whose tasks we list is the same one in every dataset and run."""
    return part.benchmark.name if part.benchmark and part.benchmark.paradigms else part.label


def _cells(table: Table) -> Iterator[_Cell]:
    """Its models are its rows if it has a column for them, and otherwise its columns."""
    columns = {header: table.texts(header) for header in table.columns}
    model, benchmark = table.find("model", "name", "system"), table.find("benchmark")
    benchmarks = columns.pop(benchmark) if benchmark else [""] * len(table)
    if model:
        models = columns.pop(model)
    numeric = [h for h, own in columns.items() if any(map(_FIGURE.fullmatch, own))]
    words = [own for header, own in columns.items() if header not in numeric]
    if not (numeric and (model or words)):
        raise InputError(
            f"{table.origin} is no table of figures. {table.advice or _LAYOUT} Its columns: "
            f"{table.listing()}."
        )
    for header, own in columns.items():
        if _NO_MODEL.fullmatch(plain_name(header)) or not (model or header in numeric):
            continue
        for row, text in enumerate(own):
            if model:
                # A column of remarks is passed over, but not one of figures that we cannot read.
                if header in numeric or re.match(r"\d+[.,]\d", text):
                    yield _Cell(models[row], benchmarks[row], header, text)
            else:
                names = (each[row] for each in words if plain_name(each[row]) not in ("", *_WHOLE))
                yield _Cell(header, benchmarks[row], next(names, words[0][row]), text)


def _rates(cells: Sequence[_Cell], origin: str) -> list[float]:
    """A model's figures are fractions if none is above 1, and otherwise percentages."""
    values, in_percent = [], set()
    for cell in cells:
        found = _FIGURE.fullmatch(cell.text)
        if not found or (value := float(found[1].replace(",", "."))) > 100:
            raise InputError(
                f"{origin} has {cell.text!r:.40} for {cell.model} under {cell.name!r}, which is no "
                "accuracy. Write it as 83.5 or 0.835, under one row of headings, and keep no other "
                "numbers in the table."
            )
        values.append(value)
        if found[2] or value > 1:
            in_percent.add(cell.model)
    return [v / 100 if c.model in in_percent else v for c, v in zip(cells, values, strict=True)]


def _places(
    cells: Sequence[_Cell], benchmarks: Mapping[str, Sequence[Phenomenon]], origin: str
) -> list[tuple[str, str]]:
    """Each figure's benchmark, which is empty if it has none here, and its plain name."""
    known = {label: _names_in(parts) for label, parts in benchmarks.items()}
    bare = {plain_name(cell.name) for cell in cells if not cell.benchmark}
    # Benchmarks share the names of some phenomena, but a whole table may fit only one.
    fitting = [label for label in known if bare <= known[label]]
    sources = {p.label: _source(p) for parts in benchmarks.values() for p in parts}
    places = []
    for cell in cells:
        name, named = map(plain_name, (cell.name, sources.get(cell.benchmark, cell.benchmark)))
        found = [
            (label, "all" if own in _WHOLE else own)
            for label in known
            if (own := _name_within(label, name, named, fitting)) in known[label]
        ]
        if len(found) > 1:
            raise InputError(
                f"{origin}: {cell.name!r} could be of {' or '.join(label for label, _ in found)}. "
                "Say which, in a column `benchmark`."
            )
        places.append(found[0] if found else ("", name))
    unknown = dict.fromkeys(
        c.name for c, (label, _) in zip(cells, places, strict=True) if not label
    )
    if not any(label for label, _ in places):
        names = dict.fromkeys(p.name for parts in benchmarks.values() for p in parts if p.name)
        raise InputError(
            f"{origin} has no figure for {' or '.join(benchmarks)}. {_LAYOUT} The phenomena: "
            f"{', '.join(names)}."
        )
    if unknown:
        remark(f"Left out of {origin}, as the results have no such line: {', '.join(unknown)}.")
    return places


def _name_within(label: str, name: str, named: str, fitting: Sequence[str]) -> str | None:
    """What a figure's name is in this benchmark, unless it is `named` to be of another."""
    own = plain_name(label)
    if named not in ("", own) or (not named and fitting and label not in fitting):
        return None
    return "all" if name == own else name.removeprefix(f"{own} ")


def _names_in(parts: Sequence[Phenomenon]) -> set[str]:
    """With those that the published benchmark has and the run lacks."""
    names = {task.own_name for part in parts for task in part.tasks}
    names |= {part.name for part in parts if part.name}
    listed = parts[0].benchmark.paradigms if parts[0].benchmark else {}
    names |= {*listed, *(each.phenomenon for each in listed.values())}
    return {*map(plain_name, names), *_WHOLE}


def _figure(part: Phenomenon, given: Mapping[str, float], is_only: bool) -> Published | None:
    """The only line of a user's dataset is all of it. That of a benchmark may be a small part."""
    tasks = [given[n] for task in part.tasks if (n := plain_name(task.own_name)) in given]
    if len(tasks) == len(part.tasks) and (len(tasks) == 1 or not part.is_pooled):
        return Published(sum(tasks) / len(tasks), False)
    if (value := given.get(plain_name(part.name or "all"))) is not None:
        return Published(value, part.tasks_in_full > len(part.tasks))
    is_all = is_only and not part.benchmark
    return Published(given["all"], False) if is_all and "all" in given else None
