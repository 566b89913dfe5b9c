"""BERT's word probes: on our pairs, on clean text, and on Davis et al.'s test sets."""

from results_page.figures import as_published, full, run, short
from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.results.measurements import pick, select

TASKS = (*PAPER_ANOMALIES, "agree_past")
AGREEMENT = "agree_shift+agree_past"
METRICS = {"precision": "Precision", "recall": "Recall", "f1": "F1", "hit_rate": "Hit rate"}


def own(metric, name="words", **fields):
    found = select(run(name), metric=metric, **{"subset": "all"} | fields)
    return [pick(found, train=task, test=task) for task in TASKS]


def f1_curves():
    found = select(run("words"), metric="f1", probe="logreg")
    return {task: sorted(select(found, train=task, test=task), key=_layer) for task in TASKS}


def _layer(figure):
    return figure["layer"]


def word_probes():
    yield ["", *TASKS]
    yield ["Best layer on validation", *map(_layer, own("f1", chosen=True))]
    for metric, title in METRICS.items():
        yield [title, *map(full, own(metric, chosen=True))]
    chances = (pick(run("words"), probe="chance", test=task) for task in TASKS)
    yield ["Hit rate by chance", *map(short, chances)]
    yield ["Hit rate of layer 0", *map(short, own("hit_rate", layer=0))]
    yield ["F1 of layer 0", *map(short, own("f1", layer=0))]
    yield ["F1 of the edited class", *map(short, own("f1", probe="edited_class"))]


def word_transfer():
    yield ["Trained on", *TASKS]
    for source in TASKS:
        found = select(run("words"), metric="f1", train=source, chosen=True)
        yield [source, *(short(pick(found, test=task)) for task in TASKS)]


def word_false_alarms():
    yield ["Probe", "Clean sentences", "Their words", "Unfiltered sentences"]
    found = select(run("words"), metric="false_positive_rate")
    found = [figure for figure in found if figure["layer"] is None or figure["chosen"]]
    for train in (*TASKS, "+".join(TASKS)):
        places = (("clean", "all"), ("clean", "words"), ("unfiltered", "all"))
        cells = (pick(found, train=train, test=test, subset=subset) for test, subset in places)
        yield ["Any of them" if "+" in train else train, *map(full, cells)]


def agreement_errors():
    yield ["Tested on", "Trained on", *METRICS.values()]
    for title, f1 in (("Wikipedia corrections", 73), ("learner essays", 89)):
        yield ["Marvin & Linzen", as_published(title), "–", "–", f1, "–"]
    yield ["Marvin & Linzen", as_published("baseline"), "–", "–", 43, "–"]
    rows = (
        ("words", "agree_shift", "`agree_shift`"),
        ("words", AGREEMENT, "With `agree_past`"),
        ("words-all-edits", AGREEMENT, "Both, without `--max-edits 1`"),
    )
    for test, place in (("marvin_linzen", "Marvin & Linzen"), ("wiked_train", "WikEd")):
        for name, train, title in rows:
            found = select(run(f"{name}-errors"), test=test, train=train)
            yield [place, title, *(full(pick(found, metric=metric)) for metric in METRICS)]


TABLES = (word_probes, word_transfer, word_false_alarms, agreement_errors)
