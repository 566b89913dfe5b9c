"""The reordering probes of roberta-base, by the size of their training set."""

from training_sizes import SIZES

from results_page.figures import as_published, full, run
from syntactic_anomalies.analyses.false_positives import REORDERINGS
from syntactic_anomalies.reporting.probes import published
from syntactic_anomalies.results.measurements import pick, select

PUBLISHED_SIZE = "71,000"


def by_size(task, probe="mlp", **fields):
    """The means over seeds at each of `SIZES`, and then on all that the task has."""
    own = select(run("training-size"), train=task, probe=probe, seed=None, **fields)
    largest = max(figure["train_size"] for figure in own)
    return [pick(own, train_size=size) for size in (*SIZES, largest)]


def _rows(**fields):
    columns = (map(full, by_size(task, **fields)) for task in REORDERINGS)
    return zip([*map("{:,}".format, SIZES), "All"], *columns, strict=True)


def _flagged(clean):
    return {"metric": "false_positive_rate", "test": clean}


def size_counts():
    largest = [by_size(task, metric="accuracy")[-1] for task in REORDERINGS]
    yield ["Sentences", *REORDERINGS]
    yield ["Training", *(f"{figure['train_size']:,}" for figure in largest)]
    yield ["Test", *(f"{figure['n']:,}" for figure in largest)]


def size_accuracy():
    yield ["Training sentences", *REORDERINGS]
    yield from _rows(metric="accuracy")
    ranked = (by_size(task, metric="pair_accuracy")[-1] for task in REORDERINGS)
    yield ["All: pair accuracy", *map(full, ranked)]
    linear = (by_size(task, "logreg", metric="accuracy")[-1] for task in REORDERINGS)
    yield ["All: logistic regression", *map(full, linear)]
    theirs = published.DETECTION["mlp"]["RoBERTa-large"][: len(REORDERINGS)]
    yield [as_published(f"RoBERTa-large, {PUBLISHED_SIZE}"), *theirs]


def size_false_positives():
    yield ["Training sentences", *REORDERINGS]
    yield from _rows(**_flagged("premises"))
    for title, probe, clean in [
        ("All: logistic regression", "logreg", "premises"),
        ("All: on clean hypotheses", "mlp", "hypotheses"),
    ]:
        yield [title, *(full(by_size(task, probe, **_flagged(clean))[-1]) for task in REORDERINGS)]
    for name in ("RoBERTa-large", "BERT-large"):
        theirs = published.FALSE_POSITIVES[name][: len(REORDERINGS)]
        yield [as_published(f"{name}, {PUBLISHED_SIZE}"), *theirs]


TABLES = (size_counts, size_accuracy, size_false_positives)
