"""The tables on Naik et al. 2018. Each yields its header, then its rows."""

from results_page.figures import as_published, full, run, short
from syntactic_anomalies.reporting.stress.accuracy import PUBLISHED, PUBLISHED_TESTS
from syntactic_anomalies.results.measurements import distinct, pick, select
from syntactic_anomalies.scoring.nli import LABELS
from syntactic_anomalies.stress.evaluate.slices import SLICES
from syntactic_anomalies.stress.layout import ANTONYM, NUMERICAL

COLUMNS = {"MiniLM2": "minilm", "BART": "bart"}
RELEASED = "numerical, the authors' file"


def columns():
    """The figures of each model, by test."""
    return {
        title: run(f"stress-{model}") + [f | {"test": RELEASED} for f in run(f"released-{model}")]
        for title, model in COLUMNS.items()
    }


def _across(**fields):
    return [pick(figures, **fields) for figures in columns().values()]


def _tests(metric):
    return distinct(select(next(iter(columns().values())), metric=metric), "test")


def stress_accuracy():
    models = [as_published(name) for name in PUBLISHED]
    published = {
        test: [f"{100 * value:.1f}" for value in values]
        for test, *values in zip(PUBLISHED_TESTS, *PUBLISHED.values(), strict=True)
    }
    published[RELEASED] = published.pop(NUMERICAL)
    antonyms = published.pop(ANTONYM)
    published["spelling_swap"] = published.pop("spelling")
    yield ["Test", *COLUMNS, *models]
    for test in _tests("accuracy"):
        ours = map(full, _across(test=test, metric="accuracy"))
        yield [test, *ours, *published.get(test, [""] * len(models))]
    yield ["antonym, the authors' file", *["–"] * len(COLUMNS), *antonyms]


def stress_drops():
    yield ["Test", *COLUMNS]
    for test in _tests("accuracy_drop"):
        yield [test, *map(full, _across(test=test, metric="accuracy_drop"))]


def stress_errors():
    yield ["Test", *COLUMNS]
    for test in ("original", "word_overlap", "negation", "length_mismatch"):
        yield [test, *map(full, _across(test=test, metric="false_neutral_share"))]


def stress_numbers():
    yield ["", *LABELS]
    for title, own in columns().items():
        for test in (NUMERICAL, RELEASED):
            right = (pick(own, test=test, subset=f"gold_{n}", metric=f"{n}_rate") for n in LABELS)
            yield [f"{title}, {test}", *map(full, right)]


def stress_slices():
    yield ["Rows where", *COLUMNS]
    for name, kind in SLICES.items():
        sides = [_across(metric="error_rate", subset=subset) for subset in (name, f"not_{name}")]
        cells = (f"{full(one)} ({short(rest)})" for one, rest in zip(*sides, strict=True))
        yield [kind.description, *cells]


def breaking_nli():
    figures = select(run("breaking-nli"), metric="accuracy")
    yield ["Category", "Rows", "MiniLM2", "BART"]
    for test in distinct(figures, "test"):
        own = select(figures, test=test)
        yield [f"`{test}`", f"{own[0]['n']:,}", *map(full, own)]


TABLES = (breaking_nli, stress_accuracy, stress_drops, stress_errors, stress_numbers, stress_slices)
