"""What language models themselves prefer, from `prefer` and from `probe --preference`."""

from collections.abc import Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import MEAN, answer, percent, some, value_range
from syntactic_anomalies.reporting.preference.models import POOLED, LanguageModelResults
from syntactic_anomalies.results.measurements import pick
from syntactic_anomalies.results.verdicts import clear_sign, is_above, is_below

_AXIS, _MOST_BARS = "pair accuracy (%)", 30


def preference_section(models: Sequence[LanguageModelResults], phenomena: int = 0) -> Section:
    """`phenomena` is how many lines their own plot has. It stands in for bars of many tasks."""
    conventions: dict[tuple[str, str], list[str]] = {}
    for model in models:
        way = model.about["method"], model.about["convention"]
        conventions.setdefault(way, []).append(model.short)
    section = Section(
        "Preference",
        "Do the language models find the normal sentence likelier than the broken one?",
        "Pair accuracy is the share of pairs in which a model finds the normal half the likelier. "
        "A tie counts half. AUC compares every normal sentence with every perturbed one, so length "
        "and rare words count too. Chance is 50% for both.\n"
        + " ".join(
            f"For {some(names)}, by the method “{method}”, a sentence's log-probability is "
            f"{text[0].lower()}{text[1:]}"
            for (method, text), names in conventions.items()
        )
        + "".join(
            f" With --normalize {unit}, it is divided by the sentence's {unit}s."
            for unit in dict.fromkeys(model.unit for model in models)
            if unit
        ),
        findings=list(map(_finding, models)),
        shows_plot=False,
    )
    rows: list[list[Cell]] = []
    for model in models:
        start: list[Cell] = [model.label, model.about["method"]]
        for m in model.by_task.values():
            unpaired = pick(model.measurements, metric="auc", test=m["test"])
            rows.append([*start, m["test"], m["n"], number(m), number(unpaired)])
        rows += [[*start, name, m["n"], number(m), None] for name, m in model.overall.items()]
    tasks = list(dict.fromkeys(task for model in models for task in model.by_task))
    series = {model.short: list(map(model.by_task.get, tasks)) for model in models}
    header = ["model", "method", "task", "pairs", "pair accuracy", "AUC"]
    title = "Preference for the normal half"
    is_drawn = len(tasks) <= _MOST_BARS or not 0 < phenomena < len(tasks)
    if rows:
        section.elements = [
            *plots.bars(title, tasks if is_drawn else [], series, axis=_AXIS, chance=0.5),
            ResultTable(f"{title} (%)", header, rows, filters=header[:1]),
            *subset_tables(models),
        ]
    return section


def subset_tables(models: Sequence[LanguageModelResults]) -> list[ResultTable]:
    """The figures that `--by` asked for, if it did."""
    rows: list[list[Cell]] = [
        [subset, model.short, pooled["n"], number(own["mean_pair_accuracy"]), number(pooled)]
        for subset in dict.fromkeys(subset for model in models for subset in model.by_subset)
        for model in models
        if (own := model.by_subset.get(subset)) and (pooled := own["pooled_pair_accuracy"])
    ]
    header = ["subset", "model", "pairs", MEAN, POOLED]
    title = "Pair accuracy by the source's columns (%)"
    return [ResultTable(title, header, rows, filters=header[:2], leads=True)] if rows else []


def _finding(model: LanguageModelResults) -> str:
    ranked = list(model.by_task.values())
    text = f"{model.short} prefers the normal half in {value_range(ranked)} of the pairs"
    text += f" of a task, and in {percent(model.mean)} on average." if model.mean else "."
    below = [f"{m['test']} ({percent(m)})" for m in ranked if is_below(m)]
    few = [m["test"] for m in ranked if m["ci_low"] is None]
    unclear = [m["test"] for m in ranked if not (clear_sign(m) or m["test"] in few)]
    if below:
        text += f" It clearly prefers the perturbed half on {some(below)}."
    if unclear:
        text += f" It is not clearly above chance on {some(unclear)}."
    if few:
        text += f" There are too few independent pairs of {some(few)} to tell."
    return answer(sum(map(is_above, ranked)), len(ranked), text)
