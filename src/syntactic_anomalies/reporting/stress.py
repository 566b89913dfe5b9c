"""The report's sections on stress tests."""

from collections.abc import Sequence
from dataclasses import dataclass

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import (
    Cell,
    Number,
    ResultTable,
    Section,
    listing,
    number,
    percent,
    value_range,
)
from syntactic_anomalies.reporting.stress_examples import examples_section
from syntactic_anomalies.results.measurements import Measurement, distinct, pick, select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above
from syntactic_anomalies.scoring.nli import ALL_LABELS, LABELS, possible_answers
from syntactic_anomalies.stress.evaluate.slices import SLICES
from syntactic_anomalies.stress.generate.catalogue import in_order
from syntactic_anomalies.stress.layout import ANTONYM, NUMERICAL, ORIGINAL

# Accuracy on MultiNLI matched in the workshop version of Naik et al. 2018.
PUBLISHED_TESTS = (
    ORIGINAL,
    ANTONYM,
    NUMERICAL,
    "word_overlap",
    "negation",
    "length_mismatch",
    "spelling",
)
PUBLISHED = {
    "Nie & Bansal": (0.742, 0.151, 0.212, 0.472, 0.395, 0.482, 0.511),
    "InferSent": (0.703, 0.144, 0.288, 0.500, 0.468, 0.587, 0.583),
    "CBOW": (0.635, 0.063, 0.303, 0.536, 0.437, 0.480, 0.603),
}


@dataclass(frozen=True)
class _Results:
    """The measurements of all runs, under names that tell their models apart."""

    measurements: list[Measurement]
    two_way: dict[str, bool]

    @property
    def models(self) -> list[str]:
        return list(self.two_way)

    def of(self, metric: str, subset: str = "all") -> list[Measurement]:
        return select(self.measurements, metric=metric, subset=subset)


def stress_sections(runs: Sequence[Results]) -> list[Section]:
    names = [
        {model: _label(run, model, runs) for model in run.manifest["encoders"]} for run in runs
    ]
    measurements: list[Measurement] = []
    two_way: dict[str, bool] = {}
    for run, labels in zip(runs, names, strict=True):
        measurements += [
            measurement | {"encoder": labels[measurement["encoder"]]}
            for measurement in run.measurements
        ]
        two_way |= {labels[m]: about["two_way"] for m, about in run.manifest["encoders"].items()}
    results = _Results(measurements, two_way)
    overviews = [_accuracy(results), _drops(results)]
    for section in overviews:
        # The page's summary repeats only the first finding, and should speak of every model.
        section.findings[:] = [" ".join(section.findings)] if section.findings else []
    return [
        *overviews,
        _errors(results),
        _slices(results),
        _published(results),
        examples_section(runs, names),
    ]


def _label(run: Results, model: str, runs: Sequence[Results]) -> str:
    shared = sum(model in other.manifest["encoders"] for other in runs) > 1
    marks = [run.name] * shared + ["two-way"] * run.manifest["encoders"][model]["two_way"]
    return f"{model} ({', '.join(marks)})" if marks else model


def _places(measurements: Sequence[Measurement]) -> list[tuple[str, str]]:
    """Each test and split that has a measurement."""
    return [
        (test, split)
        for test in in_order(distinct(measurements, "test"))
        for split in distinct(select(measurements, test=test), "split")
    ]


def _where(measurement: Measurement) -> str:
    return f"{measurement['test']} ({measurement['split']})"


def _table(
    title: str, measurements: list[Measurement], style: str, counted: str, terminal: bool
) -> ResultTable:
    models = distinct(measurements, "encoder")
    rows: list[list[Cell]] = []
    for test, split in _places(measurements):
        found = [pick(measurements, encoder=model, test=test, split=split) for model in models]
        sizes = [f"{measurement['n']:,}" if measurement else "–" for measurement in found]
        size = sizes[0] if len(set(sizes)) == 1 else " / ".join(sizes)
        rows.append([test, *(number(measurement, style) for measurement in found), split, size])
    return ResultTable(title, ["test", *models, "split", counted], rows, in_terminal=terminal)


def _accuracy(results: _Results) -> Section:
    measurements = results.of("accuracy")
    section = Section(
        "Accuracy under stress",
        "The share of right answers on each test. Intervals resample premises or word problems, "
        "since rows that share one are not independent.",
    )
    for model in results.models:
        own = select(measurements, encoder=model)
        stressed = [measurement for measurement in own if measurement["test"] != ORIGINAL]
        lowest = min(stressed or own, key=lambda measurement: measurement["value"])
        finding = f"{model} is weakest on {_where(lowest)}, with {percent(lowest)} right"
        baselines = select(own, test=ORIGINAL, split=lowest["split"]) or select(own, test=ORIGINAL)
        if stressed and baselines:
            finding += f", against {percent(baselines[0])} on {_where(baselines[0])}"
        if len(own) == 1:
            finding = f"{model} has {percent(lowest)} right on {_where(lowest)}"
        section.findings.append(finding + ".")
        if invalid := select(results.of("invalid_rate"), encoder=model):
            section.findings.append(
                f"On a test, {value_range(invalid)} of its answers name no label. They are wrong."
            )
    for split in distinct(measurements, "split"):
        chosen = select(measurements, split=split)
        tests = in_order(distinct(chosen, "test"))
        if len(tests) > 1:
            series = {
                model: [pick(chosen, encoder=model, test=test) for test in tests]
                for model in distinct(chosen, "encoder")
            }
            section.elements.append(
                plots.bars(f"Accuracy on {split}", tests, series, axis="accuracy (%)")
            )
    section.elements.append(_table("Accuracy (%)", measurements, "percent", "rows", True))
    if invalid := results.of("invalid_rate"):
        title = "Answers that name no label (%)"
        section.elements.append(_table(title, invalid, "percent", "rows", True))
    return section


def _drops(results: _Results) -> Section:
    measurements = results.of("accuracy_drop")
    section = Section(
        "Paired drop",
        "Accuracy on the original rows minus accuracy on the same rows after an edit that leaves "
        "the label alone. A positive drop means that the edit hurt.",
    )
    for model in distinct(measurements, "encoder"):
        clear = [f for f in select(measurements, encoder=model) if is_above(f)]
        if not clear:
            section.findings.append(f"No drop of {model} is clearly above zero.")
            continue
        worst = max(clear, key=lambda measurement: measurement["value"])
        section.findings.append(
            f"{model} loses most on {_where(worst)}: {100 * worst['value']:.1f} points. Its drop "
            f"is clearly above zero on {listing(in_order(distinct(clear, 'test')))}."
        )
    if measurements:
        section.elements.append(
            _table("Drop from original (points)", measurements, "points", "pairs", True)
        )
    return section


def _errors(results: _Results) -> Section:
    neutral, entailment = (
        results.of(f"false_{label}_share") for label in ("neutral", "entailment")
    )
    section = Section(
        "Where the errors go",
        "A model that leans on word overlap answers neutral once a tautology lowers it, and "
        "entailment when only an antonym differs. Shares are of the wrong answers.",
    )
    for model in results.models:
        own = select(neutral, encoder=model)
        for after in select(own, test="word_overlap"):
            before = pick(own, test=ORIGINAL, split=after["split"])
            if before and before["ci_low"] is not None and after["ci_low"] is not None:
                section.findings.append(
                    f"On {_where(after)}, {percent(after)} of the {after['n']:,} errors of {model} "
                    f"are a false neutral, against {percent(before)} on the original rows."
                )
        if not results.two_way[model]:
            section.findings += [
                f"On {_where(measurement)}, {percent(measurement)} of the {measurement['n']:,} "
                f"errors of {model} are a false entailment."
                for measurement in select(entailment, encoder=model, test=ANTONYM)
                if measurement["ci_low"] is not None
            ]
    for label, measurements in (("neutral", neutral), ("entailment", entailment)):
        if measurements:
            title = f"Errors that are a false {label} (%)"
            section.elements.append(_table(title, measurements, "percent", "errors", False))
    section.elements += [_confusion(results, model) for model in results.models]
    return section


def _confusion(results: _Results, model: str) -> ResultTable:
    answers = [ALL_LABELS[answer] for answer in possible_answers(results.two_way[model])]
    measurements = select(results.measurements, encoder=model)
    answers += ["invalid"] * bool(select(measurements, metric="invalid_rate"))
    rows: list[list[Cell]] = []
    for test, split in _places(measurements):
        for gold in LABELS:
            own = select(measurements, test=test, split=split, subset=f"gold_{gold}")
            if own:
                cells = [number(pick(own, metric=f"{answer}_rate")) for answer in answers]
                rows.append([test, split, gold, own[0]["n"], *cells])
    header = ["test", "split", "gold label", "rows", *(f"said {answer}" for answer in answers)]
    return ResultTable(
        f"Confusion of {model} (% of each gold label)", header, rows, searchable=True
    )


def _slices(results: _Results) -> Section:
    section = Section(
        "Error slices",
        "The error rate on original rows of each kind that the paper found among errors, beside "
        "the rate on all other rows. Slices overlap, and their mix of labels differs, so a gap "
        "shows where errors lie and not what causes them.",
    )
    measurements = select(results.measurements, metric="error_rate")
    rows: list[list[Cell]] = []
    for model in distinct(measurements, "encoder"):
        for split in distinct(select(measurements, encoder=model), "split"):
            own, harder = select(measurements, encoder=model, split=split), []
            for name in SLICES:
                inside, rest = pick(own, subset=name), pick(own, subset=f"not_{name}")
                if inside:
                    rows.append([name, number(inside), number(rest), inside["n"], split, model])
                if inside and rest and is_above(inside):
                    harder.append(f"{name} ({percent(inside)} against {percent(rest)})")
            section.findings.append(
                f"On {split}, {model} errs clearly more on rows with {listing(harder)}."
                if harder
                else f"On {split}, no slice is clearly harder for {model} than the other rows."
            )
    if rows:
        header = ["slice", "in the slice", "other rows", "rows", "split", "model"]
        rules = [[name, rule.description] for name, rule in SLICES.items()]
        section.elements += [
            ResultTable("Error rate by slice (%)", header, rows),
            ResultTable("What each slice holds", ["slice", "rows where"], rules),
        ]
    return section


def _published(results: _Results) -> Section:
    section = Section(
        "Beside the published models",
        "The published figures are those of Naik et al. 2018 (workshop version), on their released "
        "files for MultiNLI matched. Tests built here have other antonym, numerical and spelling "
        "rows, and perhaps another corpus, so compare patterns and not decimals. The paper gives "
        "one spelling figure; ours is spelling_swap.",
    )
    measurements = results.of("accuracy")
    tests = [*PUBLISHED_TESTS[:-1], "spelling_swap"]
    rows: list[list[Cell]] = []
    for model in results.models:
        own = [f for f in select(measurements, encoder=model) if f["test"] in tests]
        numerical = select(own, test=NUMERICAL)
        rest = [measurement for measurement in own if measurement["test"] != NUMERICAL]
        for split in distinct(rest or own, "split"):
            found = {
                measurement["test"]: measurement
                for measurement in (*numerical[:1], *select(own, split=split))
            }
            values = (found[test]["value"] if test in found else None for test in tests)
            rows.append([model, split, *map(_plain_percent, values)])
    if rows:
        rows += [[name, "published", *map(_plain_percent, row)] for name, row in PUBLISHED.items()]
        header = ["model", "split", *PUBLISHED_TESTS]
        section.elements.append(ResultTable("Accuracy beside Naik et al. 2018 (%)", header, rows))
    return section


def _plain_percent(value: float | None) -> Number | None:
    return None if value is None else Number(f"{100 * value:.1f}", value)
