"""The reordering probes of roberta-base, by the size of their training set."""

from training_sizes import SIZES

from results_page.figures import as_published, full, run
from syntactic_anomalies.analyses.false_positives import REORDERINGS
from syntactic_anomalies.reporting.probes import published
from syntactic_anomalies.results.measurements import pick, select

PUBLISHED_SIZE = "71,000"


def by_size(task, probe="mlp", **fields):
    """The means over seeds at each of `SIZES`, and then on all that the task has."""
    fields = {"subset": "all", "seed": None if probe == "mlp" else 0} | fields
    own = select(run("training-size"), train=task, probe=probe, **fields)
    largest = max(figure["train_size"] for figure in own)
    return [pick(own, train_size=size) for size in (*SIZES, largest)]


def _rows(**fields):
    columns = (map(full, by_size(task, **fields)) for task in REORDERINGS)
    return zip([*map("{:,}".format, SIZES), "All"], *columns, strict=True)


def _on_all(title, **fields):
    return [f"All, {title}", *(full(by_size(task, **fields)[-1]) for task in REORDERINGS)]


def _flagged(clean):
    return {"metric": "false_positive_rate", "test": clean}


def _flagged_halves(task):
    """Half of the test sentences are normal, so this follows from the other two figures."""
    right, found = (by_size(task, metric=m)[-1]["value"] for m in ("accuracy", "detection_rate"))
    return f"{100 * (1 - 2 * right + found):.1f}"


def size_counts():
    largest = [by_size(task, metric="accuracy")[-1] for task in REORDERINGS]
    yield ["Sentences", *REORDERINGS]
    yield ["Training", *(f"{figure['train_size']:,}" for figure in largest)]
    yield ["Test", *(f"{figure['n']:,}" for figure in largest)]


def size_accuracy():
    yield ["Training sentences", *REORDERINGS]
    yield from _rows(metric="accuracy")
    yield _on_all("logistic regression", probe="logreg", metric="accuracy")
    yield _on_all("pair accuracy", metric="pair_accuracy")
    yield _on_all("tested on premises only", metric="accuracy", subset="premises")
    theirs = published.DETECTION["mlp"]["RoBERTa-large"][: len(REORDERINGS)]
    yield [as_published(f"RoBERTa-large, {PUBLISHED_SIZE}"), *theirs]


def size_false_positives():
    yield ["Training sentences", *REORDERINGS]
    yield from _rows(**_flagged("premises"))
    yield _on_all("logistic regression", probe="logreg", **_flagged("premises"))
    yield _on_all("on clean hypotheses", **_flagged("hypotheses"))
    yield ["All, on the normal halves of its test pairs", *map(_flagged_halves, REORDERINGS)]
    for name in ("RoBERTa-large", "BERT-large"):
        theirs = published.FALSE_POSITIVES[name][: len(REORDERINGS)]
        yield [as_published(f"{name}, {PUBLISHED_SIZE}"), *theirs]


TABLES = (size_counts, size_accuracy, size_false_positives)
