"""The tables on Naik et al. 2018. Each yields its header, then its rows."""

from results_page.figures import full, run, short
from syntactic_anomalies.reporting.parts import distinct, pick, select
from syntactic_anomalies.reporting.stress import PUBLISHED, PUBLISHED_TESTS
from syntactic_anomalies.stress.layout import NUMERICAL
from syntactic_anomalies.stress.slices import SLICES

COLUMNS = {
    "MiniLM2, matched": ("minilm", "validation_matched"),
    "MiniLM2, mismatched": ("minilm", "validation_mismatched"),
    "BART, matched": ("bart", "validation_matched"),
}
RELEASED = "numerical, the authors' file"


def columns():
    """The figures of each model and split, by test. `numerical` has no splits, so it comes once."""
    found = {}
    for title, (model, split) in COLUMNS.items():
        figures = run(f"stress-{model}")
        own = select(figures, split=split)
        if split == "validation_matched":
            own += select(figures, test=NUMERICAL)
            own += [figure | {"test": RELEASED} for figure in run(f"released-{model}")]
        found[title] = own
    return found


def _across(**fields):
    return [pick(figures, **fields) for figures in columns().values()]


def _tests(metric):
    return distinct(select(next(iter(columns().values())), metric=metric), "test")


def stress_accuracy():
    models = [f"*Published: {name}*" for name in PUBLISHED]
    published = {
        test: [f"{100 * value:.1f}" for value in values]
        for test, *values in zip(PUBLISHED_TESTS, *PUBLISHED.values(), strict=True)
    }
    published[RELEASED] = published.pop(NUMERICAL)
    published["spelling_swap"] = published.pop("spelling")
    yield ["Test", *COLUMNS, *models]
    for test in _tests("accuracy"):
        ours = map(full, _across(test=test, metric="accuracy"))
        yield [test, *ours, *published.get(test, [""] * len(models))]


def stress_drops():
    yield ["Test", *COLUMNS]
    for test in _tests("accuracy_drop"):
        yield [test, *map(full, _across(test=test, metric="accuracy_drop"))]


def stress_errors():
    yield ["Test", *COLUMNS]
    for test in ("original", "word_overlap", "negation", "length_mismatch"):
        yield [test, *map(full, _across(test=test, metric="false_neutral_share"))]


def stress_slices():
    yield ["Kind of row", *COLUMNS]
    for name in SLICES:
        sides = [_across(metric="error_rate", subset=subset) for subset in (name, f"not_{name}")]
        yield [name, *(f"{full(one)} ({short(rest)})" for one, rest in zip(*sides, strict=True))]


TABLES = (stress_accuracy, stress_drops, stress_errors, stress_slices)
