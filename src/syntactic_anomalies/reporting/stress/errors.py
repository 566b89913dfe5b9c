"""Which wrong answers a model gives, and on which kinds of row."""

from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import listing, percent
from syntactic_anomalies.reporting.stress.results import StressResults, model_table, places, where
from syntactic_anomalies.results.measurements import Measurement, distinct, pick, select
from syntactic_anomalies.results.verdicts import is_above
from syntactic_anomalies.scoring.nli import ALL_LABELS, LABELS, possible_answers
from syntactic_anomalies.stress.evaluate.slices import SLICES
from syntactic_anomalies.stress.layout import ANTONYM, ORIGINAL


def section(results: StressResults) -> Section:
    neutral, entailment = (
        results.overall(f"false_{label}_share") for label in ("neutral", "entailment")
    )
    section = Section(
        "Where the errors go",
        "Which wrong answer does a model give?",
        "A model that leans on word overlap answers neutral once a tautology lowers it, and "
        "entailment when only an antonym differs. A false neutral is a wrong answer of “neutral”, "
        "and its share is of all wrong answers. The gold label is the right answer.",
    )
    for model in results.models:
        own, part = select(neutral, encoder=model), section.part(model)
        part.elements.append(_confusion(results, model))
        for after in select(own, test="word_overlap"):
            before = pick(own, test=ORIGINAL, split=after["split"])
            if before and before["ci_low"] is not None and after["ci_low"] is not None:
                part.findings.append(
                    f"On {where(after)}, {percent(after)} of the {after['n']:,} errors of {model} "
                    f"are a false neutral, against {percent(before)} on the original rows."
                )
        if not results.two_way[model]:
            part.findings += [
                f"On {where(m)}, {percent(m)} of the {m['n']:,} "
                f"errors of {model} are a false entailment."
                for m in select(entailment, encoder=model, test=ANTONYM)
                if m["ci_low"] is not None
            ]
        if not part.findings:
            part.findings.append(_commonest(model, select([*neutral, *entailment], encoder=model)))
    for label, measurements in (("neutral", neutral), ("entailment", entailment)):
        title = f"Errors that are a false {label} (%)"
        section.elements.append(model_table(title, measurements, "percent", "errors"))
    return section


def _commonest(model: str, shares: list[Measurement]) -> str:
    if not shares:
        return f"{model} makes no errors."
    most = max(shares, key=lambda m: m["n"])
    parts = (
        f"{percent(m)} are a {m['metric'].removesuffix('_share').replace('_', ' ')}"
        for m in sorted(shares, key=lambda m: -m["value"])
        if where(m) == where(most)
    )
    return f"{model} makes most errors on {where(most)}: {most['n']:,}, of which {listing(parts)}."


def _confusion(results: StressResults, model: str) -> ResultTable:
    answers = [ALL_LABELS[answer] for answer in possible_answers(results.two_way[model])]
    measurements = select(results.measurements, encoder=model)
    if select(measurements, metric="invalid_rate"):
        answers.append("invalid")
    rows: list[list[Cell]] = []
    for test, split in places(measurements):
        for gold in LABELS:
            own = select(measurements, test=test, split=split, subset=f"gold_{gold}")
            if own:
                cells = [number(pick(own, metric=f"{answer}_rate")) for answer in answers]
                rows.append([test, split, gold, own[0]["n"], *cells])
    header = ["test", "split", "gold label", "rows", *(f"said {answer}" for answer in answers)]
    return ResultTable(
        f"Confusion of {model} (% of each gold label)", header, rows, filters=header[:3]
    )


def slice_section(results: StressResults) -> Section:
    section = Section(
        "Error slices",
        "Are some kinds of row harder than the rest?",
        "A slice is a kind of row that Naik et al. often found among errors. No edit is involved: "
        "this is the error rate on the original rows of each kind, beside that on all the other "
        "original rows. Slices overlap, and their mix of labels differs, so a gap "
        "shows where errors lie and not what causes them.",
    )
    measurements = select(results.measurements, metric="error_rate")
    rows: list[list[Cell]] = []
    for model in distinct(measurements, "encoder"):
        part = section.part(model)
        for split in distinct(select(measurements, encoder=model), "split"):
            own, harder = select(measurements, encoder=model, split=split), []
            for name, rule in SLICES.items():
                inside, rest = pick(own, subset=name), pick(own, subset=f"not_{name}")
                if inside:
                    rows.append(
                        [rule.label, number(inside), number(rest), inside["n"], split, model]
                    )
                if inside and rest and is_above(inside):
                    harder.append(f"{rule.label} ({percent(inside)} against {percent(rest)})")
            part.findings.append(
                f"Yes: on {split}, {model} errs clearly more on rows with {listing(harder)}."
                if harder
                else f"Not clearly: on {split}, no slice is clearly harder for {model}."
            )
    if rows:
        header = ["slice", "in the slice", "other rows", "rows", "split", "model"]
        rules = [[rule.label, rule.description] for rule in SLICES.values()]
        section.elements += [
            ResultTable("What each slice holds", ["slice", "rows where"], rules),
            ResultTable("Error rate by slice (%)", header, rows, filters=["split", "model"]),
        ]
    return section
