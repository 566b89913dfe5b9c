"""The tables on Wu & Ettinger 2021. Each yields its header, then its rows."""

from statistics import fmean

from results_page.figures import (
    MAIN,
    SOURCES,
    all_encoders,
    as_published,
    by_task,
    encoders_with,
    full,
    last_layers,
    layer_curves,
    mean,
    neural_encoders,
    run,
    short,
    short_name,
)
from syntactic_anomalies.analyses.false_positives import REORDERINGS
from syntactic_anomalies.anomalies import PAPER_ANOMALIES as TASKS
from syntactic_anomalies.reporting.probes import published
from syntactic_anomalies.results.measurements import distinct, pick, select

# Their Tables 6 to 8 and section 7.1, where our report has no use for them.
PUBLISHED_CONTENT_WORD_FLAGS = {
    "RoBERTa-large": (1.0, 1.6, 1.5, 4.9),
    "BERT-large": (1.8, 3.8, 2.0, 22.9),
}
PUBLISHED_OVERLAP = {"RoBERTa-large": "35.6, 9.6", "BERT-large": "28.6, 7.3"}
# BERT-large, trained on the other three anomalies, and on SOMO, BShift and CoordInv.
PUBLISHED_JOINT = ((74.0, 83.6, 72.6, 71.3), (69.9, 73.7, 69.3, 62.4))

PAIR_ACCURACY = "pair_accuracy"
COMPARED = [
    ("roberta-large", "roberta-base"),
    ("roberta-base", "bert-base-cased"),
]


def headline():
    yield ["Encoder", *TASKS]
    yield [as_published("RoBERTa-large"), *published.DETECTION["mlp"]["RoBERTa-large"]]
    encoders = all_encoders()
    for name in ("roberta-large", MAIN, "bow"):
        yield [name, *map(short, by_task(encoders[name], "detection"))]


def detection():
    yield ["Encoder", *TASKS]
    for name, figures in all_encoders().items():
        yield [name, *map(full, by_task(figures, "detection"))]
    for name in ("RoBERTa-large", "BERT-large", "BoW"):
        yield [as_published(name), *published.DETECTION["mlp"][name]]


def comparisons():
    changes = run("comparisons")
    yield ["", *TASKS]
    for first, second in COMPARED:
        own = by_task(changes, "comparison", metric="accuracy_change", encoder=first, versus=second)
        yield [f"{first} minus {second}", *(full(change, "points") for change in own)]


def pair_accuracy():
    yield ["Model", *TASKS]
    for name, figures in all_encoders().items():
        yield [f"{name}, probe", *map(full, by_task(figures, "detection", metric=PAIR_ACCURACY))]
    by_gpt2 = by_task(run(MAIN), "preference", metric=PAIR_ACCURACY)
    yield ["gpt2, own preference", *map(full, by_gpt2)]


def own_preference():
    figures = run("preference")
    yield ["Model", *TASKS]
    for model in distinct(select(figures, analysis="preference"), "encoder"):
        own, name = select(figures, encoder=model), short_name(model)
        heads = by_task(own, "preference", metric=PAIR_ACCURACY)
        yield [f"{name}, own preference", *map(full, heads)]
        changes = by_task(own, "preference", metric="pair_accuracy_change")
        if any(changes):
            yield ["Its probe, minus that", *(full(change, "points") for change in changes)]


def variants():
    changed = {
        "logistic regression": last_layers("logreg", "roberta-base-logreg"),
        "one edit a sentence": last_layers("single-edit"),
        "first token": last_layers("bert", pooling=("first",)),
    }
    yield ["", *TASKS]
    for variant, encoders in changed.items():
        for name, figures in encoders.items():
            yield [f"{name}, {variant}", *map(full, by_task(figures, "detection"))]
    for name in ("RoBERTa-large", "BERT-large"):
        yield [as_published(f"{name}, logistic regression"), *published.DETECTION["logreg"][name]]


def transfer():
    others = ["Another anomaly", "The other three", *SOURCES, "bshift and coord_inv"]
    yield ["Encoder", "The same anomaly", *others]
    for name, figures in neural_encoders().items():
        singles = select(figures, analysis="transfer", metric="accuracy")
        joint = select(figures, analysis="joint_transfer", metric="accuracy")
        groups = [
            [f for f in singles if f["train"] == f["test"]],
            [f for f in singles if f["train"] != f["test"] and f["train"] in TASKS],
            [f for f in joint if f["train"] != "bshift+coord_inv"],
            *(select(singles, train=source) for source in SOURCES),
            select(joint, train="bshift+coord_inv"),
        ]
        yield [name, *map(mean, groups)]
    inside, outside = (f"{fmean(values):.1f}" for values in PUBLISHED_JOINT)
    yield [as_published("BERT-large"), "", "", inside, "", "", "", f"{outside} (with SOMO)"]


def joint_change():
    yield ["Encoder", *TASKS]
    for name, figures in neural_encoders().items():
        internal = [figure for figure in figures if figure["versus"] in TASKS]
        changes = by_task(internal, "joint_transfer", metric="accuracy_change")
        yield [name, *(full(change, "points") for change in changes)]


def content_words():
    yield ["Encoder", *TASKS]
    for name, figures in encoders_with("content_only").items():
        own = select(figures, analysis="content_only")
        lefts, changes = (
            [pick(own, test=f"{task}_content_only", metric=metric) for task in TASKS]
            for metric in ("accuracy", "accuracy_change")
        )
        cells = zip(lefts, changes, strict=True)
        yield [name, *(f"{short(left)} ({short(change, 'points')})" for left, change in cells)]


def _flagged(figures, train, *subsets):
    rates = select(figures, metric="false_positive_rate", train=train)
    return ", ".join(short(pick(rates, subset=subset)) for subset in subsets)


def overlap_by_chance(a, b, c):
    """Of what three independent probes with these rates flag: the share by two or more, by all."""
    by_any = 1 - (1 - a) * (1 - b) * (1 - c)
    by_all = a * b * c
    return (a * b + a * c + b * c - 2 * by_all) / by_any, by_all / by_any


def false_positives():
    overlap = ["Shared by two, three", "If independent"]
    yield ["Encoder", *TASKS, "agree_shift: past, present", *overlap]
    for name, figures in neural_encoders().items():
        tenses = _flagged(figures, "agree_shift", "tense=past", "tense=present")
        metrics = ("flagged_by_two_or_more", "flagged_by_all")
        shared = ", ".join(short(pick(figures, metric=metric)) for metric in metrics)
        rates = select(figures, metric="false_positive_rate", subset="all")
        overall = [pick(rates, train=task) for task in TASKS]
        chance = overlap_by_chance(*(pick(rates, train=task)["value"] for task in REORDERINGS))
        expected = ", ".join(f"{100 * share:.1f}" for share in chance)
        yield [name, *map(short, overall), tenses, shared, expected]
    for name, shared in PUBLISHED_OVERLAP.items():
        yield [as_published(name), *published.FALSE_POSITIVES[name], "", shared, ""]


def content_word_false_positives():
    yield ["Encoder", *TASKS]
    for name, figures in encoders_with("content_only").items():
        trained_on = [f"{task}_content_only" for task in TASKS]
        yield [name, *(_flagged(figures, t, "whole_sentences", "all") for t in trained_on)]
    for name, values in PUBLISHED_CONTENT_WORD_FLAGS.items():
        yield [as_published(name), *values]


def best_layers():
    tests = layer_curves().values()
    best = [
        max(curve, key=lambda figure: figure["value"])["layer"]
        for curve in layer_curves("validation_accuracy").values()
    ]
    yield ["", *TASKS]
    yield ["Layer 0", *(full(curve[0]) for curve in tests)]
    linear = by_task(run("roberta-base-logreg"), "detection", layer=0)
    yield ["Layer 0, logistic regression", *map(full, linear)]
    yield ["Best layer on validation", *best]
    yield ["Its test accuracy", *(full(t[layer]) for t, layer in zip(tests, best, strict=True))]


def surprisal():
    encoders = last_layers(MAIN)
    classifier = [f for f in run(MAIN) if (f["encoder"] or "").startswith("surprisal:")]
    matched = by_task(encoders[MAIN], "surprisal", subset="matched")
    closest = by_task(encoders[MAIN], "surprisal", subset="gap_q1")
    rows = {
        "Surprisal and length alone, all sentences": by_task(classifier, "surprisal"),
        f"{MAIN}, matched sentences": matched,
        "bow, matched sentences": by_task(encoders["bow"], "surprisal", subset="matched"),
        "Surprisal and length alone, close pairs": by_task(
            classifier, "surprisal", subset="gap_q1"
        ),
        f"{MAIN}, close pairs": closest,
    }
    yield ["", *TASKS]
    for name, figures in rows.items():
        yield [name, *map(full, figures)]
    yield ["Matched sentences", *(figure["n"] for figure in matched)]
    yield ["Sentences in close pairs", *(figure["n"] for figure in closest)]


def controls():
    own = last_layers(MAIN)[MAIN]
    yield ["", *TASKS]
    yield ["Random weights", *map(full, by_task(own, "random_weights"))]
    permuted = select(own, analysis="permuted_labels", metric="accuracy")
    permuted = [figure for figure in permuted if figure["seed"] is not None]
    by_seed = (", ".join(map(short, select(permuted, test=task))) for task in TASKS)
    yield ["Permuted labels, each seed", *by_seed]
    yield ["Surface features, no encoder", *map(full, by_task(run(MAIN), "surface_baseline"))]
    bits = by_task(own, "description_length", metric="bits_per_label")
    yield ["Description length (bits a label)", *(full(figure, "plain") for figure in bits)]


TABLES = (
    headline,
    detection,
    comparisons,
    pair_accuracy,
    own_preference,
    variants,
    transfer,
    joint_change,
    content_words,
    false_positives,
    content_word_false_positives,
    best_layers,
    surprisal,
    controls,
)
