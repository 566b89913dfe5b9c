"""The table and the plot that a paper wants: models against phenomena."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, given_rate, number
from syntactic_anomalies.reporting.phrases import MOST_NAMED, listing, percent, some
from syntactic_anomalies.reporting.preference.models import LanguageModelResults, scoring_caveats
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.benchmarks.phenomena import Line, Model
from syntactic_anomalies.results.measurements import Measurement

_TITLE = "Models by phenomenon"
_PEOPLE = "people"
_OF_MORE, _LEFT_OUT, _TOO_FEW = "†", "‡", "°"


def phenomenon_section(studies: Studies) -> Section:
    section = Section(
        "By phenomenon",
        "How do the language models do on each phenomenon, and which is the best there?",
        "A phenomenon's figure is the mean pair accuracy of its tasks, and so is that of a whole "
        "benchmark. Where a benchmark's authors pool its pairs, so does the table.\nA model is "
        "clearly the best on a line if it beats each other measured model on the same pairs, after "
        "an adjustment for the number of lines. Published figures and people's have no pairs to "
        "test on, so they take no part in that.",
        shows_plot=False,
    )
    lines, models = studies.phenomena, _models(studies)
    # With one model on tasks that make no benchmark, this would repeat the table of tasks.
    parts = [line.phenomenon for line in lines]
    has_benchmark = any(part.is_news for part in parts)
    has_several = len(models) > 1 or len({part.label for part in parts}) > 1
    is_news = has_benchmark or has_several or any(line.published for line in lines)
    if not (lines and is_news):
        return section
    section.findings = [_finding(own, models) for own in by_benchmark(lines)]
    section.answer_length = 4
    series: dict[str, list[Measurement | None]] = {
        model.short + _if_cut(lines, place): [line.figures.get(place) for line in lines]
        for place, model in models.items()
    }
    for name, values in _given(studies).items():
        name += " (of more tasks)" if any(each and each[1] for each in values) else ""
        series[name] = [None if each is None else {"value": each[0]} for each in values]
    rows = [(line.phenomenon.label, line.phenomenon.title) for line in lines]
    section.elements = [
        phenomenon_table(studies),
        *plots.dots(_TITLE, rows, series, axis="pair accuracy (%)", chance=0.5),
    ]
    return section


def phenomenon_table(studies: Studies) -> ResultTable:
    models, given = _models(studies), _given(studies)
    rows: list[list[Cell]] = []
    for index, line in enumerate(studies.phenomena):
        part, count = line.phenomenon, len(line.phenomenon.tasks)
        tasks = f"{count} of {part.tasks_in_full}" if part.tasks_in_full > count else str(count)
        row: list[Cell] = [part.label, line.phenomenon.title, tasks]
        for place in models:
            shown, mark = number(line.figures.get(place)), _marks(line.figures.get(place))
            row.append(shown and replace(shown, is_best=place == line.best, mark=mark))
        for own in (values[index] for values in given.values()):
            shown = own and given_rate(own[0])
            row.append(own and shown and replace(shown, mark=_OF_MORE if own[1] else ""))
        rows.append(row)
    header = ["benchmark", "phenomenon", "tasks", *(m.short for m in models.values()), *given]
    key = " ".join(_key(studies))
    return ResultTable(f"{_TITLE} (%)", header, rows, leads=True, key=key, is_for_paper=True)


def by_benchmark(lines: Sequence[Line]) -> list[list[Line]]:
    """The last line of each is that of the whole."""
    return [list(own) for _, own in groupby(lines, lambda line: line.phenomenon.label)]


def extent(line: Line) -> str:
    """`BLiMP`, or `9 of BLiMP's 67 tasks`. The line is the last of its benchmark."""
    whole = replace(line.phenomenon, name=None)
    count, in_full = len(whole.tasks), whole.tasks_in_full
    return f"{count} of {whole.label}'s {in_full} tasks" if count < in_full else whole.label


def _models(studies: Studies) -> dict[Model, LanguageModelResults]:
    measured = {place for line in studies.phenomena for place in line.figures}
    found = {(model.run.name, model.name): model for model in studies.language_models}
    return {place: model for place, model in found.items() if place in measured}


def _given(studies: Studies) -> dict[str, list[tuple[float, bool] | None]]:
    """The figures that were not measured here, by column. Each says if it is of more tasks."""
    lines = studies.phenomena
    found: dict[str, list[tuple[float, bool] | None]] = {
        f"{name} (published)": [line.published.get(name) for line in lines]
        for name in dict.fromkeys(name for line in lines for name in line.published)
    }
    if any(people := [line.phenomenon.agreement for line in lines]):
        found[_PEOPLE] = [None if own is None else (own, False) for own in people]
    return found


def _if_cut(lines: Sequence[Line], model: Model) -> str:
    is_cut = any(_LEFT_OUT in _marks(line.figures.get(model)) for line in lines)
    return " (of fewer pairs)" if is_cut else ""


def _marks(figure: Measurement | None) -> str:
    if figure is None:
        return ""
    return (_LEFT_OUT if figure["left_out"] else "") + ("" if figure["ci_high"] else _TOO_FEW)


def _key(studies: Studies) -> Iterator[str]:
    lines, models = studies.phenomena, list(_models(studies).values())
    if len(models) > 1:
        yield "A figure is bold if it is clearly the best of the measured models."
    if pooled := dict.fromkeys(e.phenomenon.label for e in lines if e.phenomenon.is_pooled):
        yield f"The pairs of {listing(pooled)} are pooled."
    if _PEOPLE in _given(studies):
        yield "“People” is the agreement that Warstadt et al. 2020 report for the same tasks."
    if any(each.is_of_more for line in lines for each in line.published.values()):
        yield f"{_OF_MORE} Published for tasks that were not all scored here, so not comparable."
    marks = "".join(_marks(figure) for line in lines for figure in line.figures.values())
    if _LEFT_OUT in marks:
        yield f"{_LEFT_OUT} Without the pairs past the model's token limit, so not comparable."
    if _TOO_FEW in marks:
        yield f"{_TOO_FEW} Too few independent pairs for a conclusion."
    settings = (model.run.manifest["settings"] for model in models)
    if splits := dict.fromkeys("+".join(own["split"]) for own in settings if own.get("split")):
        yield (
            f"With --split {listing(splits)}, only a part of the pairs was scored, and figures "
            "from elsewhere may be of others."
        )
    if len(units := {model.unit for model in models}) == 1 and None not in units:
        yield f"Log-probabilities are divided by {models[0].unit}s."
    yield from scoring_caveats(models)


def _finding(lines: Sequence[Line], models: dict[Model, LanguageModelResults]) -> str:
    whole, parts = lines[-1], lines[:-1]
    if not whole.figures:
        return f"No model could read every task of {whole.phenomenon.label}."
    figures = {models[p].short + _if_cut([whole], p): m for p, m in whole.figures.items()}
    ranked = sorted(figures, key=lambda name: -figures[name]["value"])
    shown = some((f"{percent(figures[name])} for {name}" for name in ranked), MOST_NAMED)
    text = f"On {extent(whole)}, the pair accuracy is {shown}"
    if people := whole.phenomenon.agreement:
        text += f", against {people:.1%} for people"
    if len(figures) == 1:
        return f"{text}."
    best = f"{models[whole.best].short} is" if whole.best else "No model is"
    text += f". {best} clearly the best overall"
    wins = {model.short: sum(e.best == place for e in parts) for place, model in models.items()}
    if won := [f"{name} on {count}" for name, count in wins.items() if count]:
        return f"{text}. Of its {len(parts)} phenomena, the clear best is {some(won)}."
    return f"{text}."
