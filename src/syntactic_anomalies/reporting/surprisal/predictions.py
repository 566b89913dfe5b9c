"""Whether each prediction held: the share of a design's items that meet it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, Plot, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import counted, listing, some, with_interval
from syntactic_anomalies.reporting.surprisal.results import Figure, SurprisalResults
from syntactic_anomalies.results.measurements import SUITE, Measurement
from syntactic_anomalies.results.verdicts import is_above, is_below
from syntactic_anomalies.stimuli.contrasts import ALL, FIRST_PREDICTION

AXIS = "items that meet it (%)"
KEY = (
    "A prediction held if clearly more than half of the items meet it, and failed if clearly "
    "fewer do. Fewer than 10 items are too few to judge."
)
_METHOD = (
    "An item meets a prediction if its formula is true of that item's surprisals, where "
    f"REGION[CONDITION] is the sum over a region's words and * is the whole text. {KEY} One half "
    "stands for “most items”: a formula with several comparisons is harder to meet than one with "
    "a single comparison. An interval is not adjusted for the run's other tests, so it can leave "
    "out 50% while the prediction is unclear.\n"
    "As in SyntaxGym, = is true only within about 0.001 bits, and a tie meets neither < nor >.\n"
    "An item counts for a suite only if it meets all of the suite's predictions. Every suite "
    "weighs the same in the mean over suites, even one with too few items to judge."
)
_VERBS = {
    "held": "held",
    "failed": "failed",
    "unclear": "is unclear",
    "too few": "has too few items to judge",
}
_MEANS = {ALL: "all of a suite's predictions", FIRST_PREDICTION: "only a suite's first prediction"}
_MOST_SPELLED_OUT, _MOST_SUITES_SPELLED_OUT, _MOST_NAMED = 8, 4, 12


def verdict(m: Measurement) -> str:
    if "verdict" not in m:
        return "too few"
    return "held" if is_above(m) else "failed" if is_below(m) else "unclear"


def met(m: Measurement) -> int:
    """How many items meet the prediction."""
    return round(float(m["value"] * m["n"]))


def are_many(results: SurprisalResults) -> bool:
    """Whether the suites are counted, as they are too many for a sentence each."""
    return len(results.suites) > _MOST_SUITES_SPELLED_OUT


def section(results: SurprisalResults) -> Section:
    found = list(sentences(results))
    section = Section("Predictions", "Did each prediction hold?", _METHOD, found, shows_plot=False)
    section.elements += [table(results), _mean_table(results)]
    if len(results.suites) > 1:
        section.elements += by_suite(results, list(results.models))
    return section


def sentences(results: SurprisalResults) -> Iterator[str]:
    single = results.predictions
    if are_many(results):
        for label in results.leading:
            yield f"{_mean(results, label)} {_tally(results, label)}"
        # A suite's own figure leaves out the predictions that the user added to it.
        single = [p for p in single if p.name not in results.designs[p.test]["together"]]
        single = [p for p in single if p.subset != ALL]
    for prediction in single[:_MOST_SPELLED_OUT]:
        yield _sentence(results, prediction)
    if rest := single[_MOST_SPELLED_OUT:]:
        yield f"The report's table has {counted(len(rest), 'more prediction')}."
    if len(results.suites) > 1 and not are_many(results):
        yield from (_mean(results, label) for label in results.leading)


def _sentence(results: SurprisalResults, prediction: Figure) -> str:
    design, subject = results.designs[prediction.test], prediction.name
    if not subject.startswith("prediction"):
        subject = f"the prediction {subject}"
    if prediction.subset == ALL:
        is_joint = len(design["together"]) > 1
        joint = f"the conjunction of {listing(design['together'])}"
        subject = joint if is_joint else subject if design["predictions"][1:] else "the prediction"
    clauses = [
        f"{_VERBS[verdict(m)]} for {label} (met by {met(m):,} of {counted(m['n'], 'item')}"
        + (")" if m["ci_low"] is None else f", {with_interval(m)})")
        for label in results.leading
        if (m := prediction.models.get(label))
    ]
    return f"In {prediction.test}, {subject} {listing(clauses)}."


def _mean(results: SurprisalResults, label: str) -> str:
    every, first = (results.of(SUITE, "mean_accuracy", None, s).get(label) for s in _MEANS)
    assert every is not None
    text = (
        f"For {label}, a mean of {with_interval(every)} of the items meet their predictions, "
        f"over {len(results.suites):,} suites"
    )
    if first:
        text += f", or {with_interval(first)} by each suite's first prediction, as SyntaxGym counts"
    return f"{text}."


def _tally(results: SurprisalResults, label: str) -> str:
    suites: Mapping[str, list[str]] = defaultdict(list)
    for test, models in results.suites.items():
        suites[verdict(models[label])].append(test)
    most = _MOST_NAMED // len(results.leading)
    clauses = [f"held in {counted(len(suites['held']), 'suite')}"]
    verbs = {"failed": "failed", "unclear": "are unclear", "too few": "have too few items to judge"}
    for name, verb in verbs.items():
        if own := suites[name]:
            clauses.append(f"{verb} in {len(own):,} ({some(own, most)})")
    return f"They {listing(clauses)}."


def table(results: SurprisalResults) -> ResultTable:
    header = ["suite", "prediction", "model", "met", "items", "share", "outcome", "formula"]
    rows: list[list[Cell]] = [
        [p.test, p.name, label, met(m), m["n"], number(m), verdict(m), p.formula]
        for p in results.predictions
        for label, m in p.models.items()
    ]
    title = results.tagged("Items that meet each prediction")
    return ResultTable(
        f"{title} (%)", header, rows, filters=["suite", "model", "outcome"], leads=True, key=KEY
    )


def _mean_table(results: SurprisalResults) -> ResultTable:
    rows: list[list[Cell]] = [
        [label, counts, len(results.suites), number(m)]
        for subset, counts in _MEANS.items()
        for label, m in results.of(SUITE, "mean_accuracy", None, subset).items()
    ]
    title = results.tagged("Mean over the suites")
    return ResultTable(f"{title} (%)", ["model", "an item must meet", "suites", "share"], rows)


def by_suite(results: SurprisalResults, labels: list[str]) -> list[Plot]:
    """From the first model's best suite to its worst."""
    suites = sorted(results.suites.items(), key=lambda each: -each[1][labels[0]]["value"])
    rows = [
        ("", test if m["ci_low"] is not None else f"{test} ({counted(m['n'], 'item')})")
        for test, models in suites
        for m in [models[labels[0]]]
    ]
    series = {label: [models[label] for _, models in suites] for label in labels}
    title = results.tagged("Items that meet the predictions, by suite")
    return plots.dots(title, rows, series, axis="items (%)", chance=0.5)
