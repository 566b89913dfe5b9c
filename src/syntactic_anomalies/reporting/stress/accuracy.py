"""Accuracy on each stress test, its drop from the original rows, and the published figures."""

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, given_rate, number
from syntactic_anomalies.reporting.phrases import listing, percent, shortener, value_range
from syntactic_anomalies.reporting.stress.results import StressResults, model_table, where
from syntactic_anomalies.results.measurements import distinct, pick, select
from syntactic_anomalies.results.verdicts import is_above
from syntactic_anomalies.stress.generate.catalogue import in_order
from syntactic_anomalies.stress.layout import ANTONYM, NUMERICAL, ORIGINAL


def section(results: StressResults) -> Section:
    measurements = results.overall("accuracy")
    section = Section(
        "Accuracy under stress",
        "On which test is each model weakest?",
        "The share of right answers on each test. Intervals count premises or word problems, "
        "since rows that share one are not independent.",
        shows_plot=False,
    )
    for model in results.models:
        own = select(measurements, encoder=model)
        stressed = [m for m in own if m["test"] != ORIGINAL]
        lowest = min(stressed or own, key=lambda m: m["value"])
        finding = f"{model} is weakest on {where(lowest)}, with {percent(lowest)} right"
        baselines = select(own, test=ORIGINAL, split=lowest["split"]) or select(own, test=ORIGINAL)
        if stressed and baselines:
            finding = f"Of the stress tests, {finding}"
            finding += f", against {percent(baselines[0])} on {where(baselines[0])}"
        if len(own) == 1:
            finding = f"{model} has {percent(lowest)} right on {where(lowest)}"
        section.findings.append(finding + ".")
        if invalid := select(results.overall("invalid_rate"), encoder=model):
            section.findings[-1] += (
                f" On a test, {value_range(invalid)} of its answers name no label. They are wrong."
            )
    short = shortener(results.runs)
    for split in distinct(measurements, "split"):
        chosen = select(measurements, split=split)
        tests = in_order(distinct(chosen, "test"))
        if len(tests) > 1:
            series = {
                short(model): [pick(chosen, encoder=model, test=test) for test in tests]
                for model in distinct(chosen, "encoder")
            }
            section.elements += plots.bars(
                f"Accuracy on each stress test, split {split}", tests, series, axis="accuracy (%)"
            )
    section.elements.append(
        model_table("Accuracy on each stress test (%)", measurements, "percent", "rows")
    )
    title, invalid = "Answers that name no label (%)", results.overall("invalid_rate")
    section.elements.append(model_table(title, invalid, "percent", "rows"))
    return section


def drop_section(results: StressResults) -> Section:
    measurements = results.overall("accuracy_drop")
    section = Section(
        "Paired drop",
        "Does an edit that keeps the right answer make a model fail?",
        "Accuracy on the original rows minus accuracy on the same rows after an edit that leaves "
        "the label alone. A positive drop means that the edit hurt.",
    )
    for model in distinct(measurements, "encoder"):
        clear = [m for m in select(measurements, encoder=model) if is_above(m)]
        if not clear:
            section.findings.append(f"Not clearly: no drop of {model} is clearly above zero.")
            continue
        worst = max(clear, key=lambda m: m["value"])
        section.findings.append(
            f"Yes: {model} loses most on {where(worst)}, {100 * worst['value']:.1f} points. Its "
            f"drop is clearly above zero on {listing(in_order(distinct(clear, 'test')))}."
        )
    title = "Drop in accuracy from the original rows (points)"
    section.elements.append(model_table(title, measurements, "points", "pairs"))
    return section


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


def published_section(results: StressResults) -> Section:
    section = Section(
        "Beside the published models",
        "How does this compare with the paper that it follows?",
        "The published figures are those of Naik et al. 2018 (workshop version), on their released "
        "files for MultiNLI matched. Tests built here have other antonym, numerical and spelling "
        "rows, and perhaps another corpus, so compare patterns and not decimals. The paper gives "
        "one spelling figure; ours is spelling_swap. It gives no intervals. Nie & Bansal and "
        "InferSent are recurrent encoders, and CBOW is a bag of word vectors.",
    )
    if any(results.two_way.values()):
        section.method += " All three are three-way, which is harder than two-way."
    measurements = results.overall("accuracy")
    tests = [*PUBLISHED_TESTS[:-1], "spelling_swap"]
    rows: list[list[Cell]] = []
    for model in results.models:
        own = [m for m in select(measurements, encoder=model) if m["test"] in tests]
        if own:
            ours = {"spelling" if m["test"] == "spelling_swap" else m["test"] for m in own}
            theirs = [
                {"value": value}
                for row in PUBLISHED.values()
                for test, value in zip(PUBLISHED_TESTS, row, strict=True)
                if test in ours
            ]
            section.findings.append(
                f"{model} gets {value_range(own)} right, where the three models of Naik et al. "
                f"2018 got {value_range(theirs)} on their versions of these tests."
            )
        numerical = select(own, test=NUMERICAL)
        rest = [m for m in own if m["test"] != NUMERICAL]
        for split in distinct(rest or own, "split"):
            found = {m["test"]: m for m in (*numerical[:1], *select(own, split=split))}
            rows.append([model, split, *(number(found.get(test)) for test in tests)])
    if rows:
        rows += [[name, "published", *map(given_rate, row)] for name, row in PUBLISHED.items()]
        header = ["model", "split", *PUBLISHED_TESTS]
        section.elements.append(ResultTable("Accuracy beside Naik et al. 2018 (%)", header, rows))
    return section
