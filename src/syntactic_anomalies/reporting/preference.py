"""What language models themselves prefer, from `prefer` and from `probe --preference`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import (
    Cell,
    Number,
    ResultTable,
    Section,
    marked_pair,
    number,
)
from syntactic_anomalies.reporting.phrases import listing, percent, shortener, value_range
from syntactic_anomalies.results.manifest import final_models
from syntactic_anomalies.results.measurements import Measurement, distinct, matching, pick, select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above, is_below

_EXAMPLES_PER_TASK = 20


class LanguageModelResults(NamedTuple):
    label: str
    run: Results
    name: str
    about: dict[str, Any]
    measurements: list[Measurement]

    @property
    def by_task(self) -> dict[str, Measurement]:
        """Its pair accuracy on each."""
        return {m["test"]: m for m in select(self.measurements, metric="pair_accuracy")}

    @property
    def mean(self) -> Measurement | None:
        return pick(self.measurements, metric="mean_pair_accuracy")


def preference_sections(models: Sequence[LanguageModelResults]) -> list[Section]:
    return [_overview(models), _mistakes(models)] if models else []


def language_models_of(runs: Sequence[Results]) -> list[LanguageModelResults]:
    found = [
        (run, name, run.manifest["encoders"][name])
        for run in runs
        for name in final_models(run.manifest["encoders"])
        if select(run.measurements, analysis="preference", encoder=name)
    ]
    names = [name for _, name, _ in found]
    return [
        LanguageModelResults(
            f"{name} ({run.name})" if names.count(name) > 1 else name,
            run,
            name,
            about.get("preference", about),
            select(run.measurements, analysis="preference", encoder=name, probe=None),
        )
        for run, name, about in found
    ]


def _overview(models: Sequence[LanguageModelResults]) -> Section:
    conventions = {m.about["method"]: m.about["convention"] for m in models}
    section = Section(
        "Preference",
        "Pair accuracy is the share of pairs in which a model finds the normal half the likelier. "
        "A tie counts half. AUC compares every normal sentence with every perturbed one, so length "
        "and rare words count too. Chance is 50% for both.\n"
        + " ".join(
            f"By the method “{method}”, a sentence's log-probability is {text[0].lower()}{text[1:]}"
            for method, text in conventions.items()
        ),
    )
    rows: list[list[Cell]] = []
    ranked = {m.label: list(m.by_task.values()) for m in models}
    for model in models:
        start: list[Cell] = [model.label, model.about["method"]]
        for m in ranked[model.label]:
            unpaired = pick(model.measurements, metric="auc", test=m["test"])
            rows.append([*start, m["test"], m["n"], number(m), number(unpaired)])
        if mean := model.mean:
            rows.append([*start, "mean of the tasks", mean["n"], number(mean), None])
        section.findings.append(_finding(model.label, ranked[model.label], mean))
    tasks = distinct([m for own in ranked.values() for m in own], "test")
    short = shortener([model.run for model in models])
    series = {
        short(label): [pick(own, test=task) for task in tasks] for label, own in ranked.items()
    }
    header = ["model", "method", "task", "pairs", "pair accuracy", "AUC"]
    section.elements = [
        *plots.bars("Preference", tasks, series, axis="pair accuracy (%)", chance=0.5),
        ResultTable("Preference for the normal half (%)", header, rows, filters=header[:1]),
    ]
    return section


def _finding(label: str, ranked: list[Measurement], mean: Measurement | None) -> str:
    text = f"{label} prefers the normal half in {value_range(ranked)} of the pairs"
    text += f" of a task, and in {percent(mean)} on average." if mean else "."
    below = [f"{m['test']} ({percent(m)})" for m in ranked if is_below(m)]
    unclear = [m["test"] for m in ranked if not (is_above(m) or is_below(m))]
    if below:
        text += f" It clearly prefers the perturbed half on {listing(below)}."
    if unclear:
        text += f" It is not clearly above chance on {listing(unclear)}."
    return text


def _mistakes(models: Sequence[LanguageModelResults]) -> Section:
    section = Section(
        "Pairs the models got wrong",
        f"For each task, the {_EXAMPLES_PER_TASK} pairs whose perturbed half is furthest ahead. "
        "The lead is in nats: each nat makes a sentence 2.7 times as likely. predictions.parquet "
        "has the score of every sentence and word.",
    )
    for model in models:
        table = matching(model.run.predictions, analysis="preference", encoder=model.name)
        rows: list[list[Cell]] = []
        for task in table["test"].unique().to_pylist():
            own = matching(table, test=task)
            pairs, nats = Pairs.from_table(task, own), own["log_prob"].to_numpy()
            leads = sorted((nats[good] - nats[bad], good, bad) for good, bad in pairs.row_pairs())
            rows += [
                [task, *marked_pair(pairs, good, bad), Number(f"{-lead:.2f}", -lead)]
                for lead, good, bad in leads[:_EXAMPLES_PER_TASK]
                if lead < 0
            ]
        if rows:
            header = ["task", "normal", "perturbed", "ahead by (nats)"]
            title = f"Perturbed half preferred: {model.label}"
            table = ResultTable(title, header, rows, searchable=True, filters=["task"])
            section.part(model.label).elements.append(table)
    return section
