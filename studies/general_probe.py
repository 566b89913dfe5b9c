"""The general probe beside its rivals, and the shipped detector, on tests that neither has seen."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import agreement_errors
import datasets
import numpy as np
from transformers import AutoTokenizer

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import ENGLISH, PAPER_ANOMALIES
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import identity, read_tables
from syntactic_anomalies.pairs.grouping import grouped_sentences, grouped_test_sets
from syntactic_anomalies.pairs.importing.labelled_tables import examples_of, read_labelled_tables
from syntactic_anomalies.pairs.loading import load_folder
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import FALSE_POSITIVE_RATE, GENERAL, Key, select
from syntactic_anomalies.results.samples import CHANGE, RATE, Sample
from syntactic_anomalies.results.storage import read_results
from syntactic_anomalies.scoring.detection import pair_outcomes
from syntactic_anomalies.scoring.estimators import area_under_curve, difference
from syntactic_anomalies.scoring.localization import top_word_hit
from syntactic_anomalies.scoring.thresholds import DEFAULT_RATE, threshold_for

ROBERTA = "FacebookAI/roberta-base"
# What validation chooses among. Only a causal model's last token has seen the whole sentence.
VIEWS = {
    ROBERTA: {"layers": list(range(7, 13))},
    "openai-community/gpt2": {"layers": list(range(2, 13, 2)), "pooling": ["mean", "last"]},
}
PAIRS = 2000
# A masked model needs a pass for each token of each sentence.
BLIMP_PAIRS = 200
SENTENCES = 1000


@cache
def cola(inputs):
    tables = read_labelled_tables(inputs.options.cola, ReadOptions(), None)
    rows = [e for t in tables for e in examples_of(t, "cola", None, ENGLISH, None)]
    texts, labels = zip(
        *((e.sentence, e.label) for e in rows if e.split == "validation"), strict=True
    )
    return grouped_sentences(Pairs.of("cola", texts, labels, list(map(str, range(len(texts))))))


@cache
def blimp(inputs, size):
    folder = inputs.built("blimp", sa.import_pairs, file=inputs.options.blimp)
    paradigms = [replace(pairs, splits=None) for pairs in load_folder(folder).configs.values()]
    samples = grouped_test_sets([pairs.sample(2 * size, "general") for pairs in paradigms])
    return Pairs.joined("blimp", samples)


def measure_scores(log, key, pairs, scores, rival=None):
    """A higher score means more broken. `rival` is the name and scores to set them against."""
    key, labels, groups = replace(key, test=pairs.name), pairs.labels, pairs.groups
    area = area_under_curve(scores, labels, groups)
    log.add(replace(key, metric="auc"), Sample(area, len(pairs)))
    if rival:
        change = difference(area, area_under_curve(rival[1], labels, groups))
        log.add(
            replace(key, metric="auc_change", versus=rival[0]), Sample(change, len(pairs), CHANGE)
        )
    if not pairs.is_paired:
        flagged = scores > threshold_for(DEFAULT_RATE, scores[labels == 0]).value
        found = replace(key, metric="detection_rate", subset="own_threshold")
        log.add_mean(found, flagged[labels == 1], groups[labels == 1])
        return
    right, groups = pair_outcomes(scores, *pairs.halves), groups[pairs.halves[0]]
    log.add_mean(replace(key, metric="pair_accuracy"), right, groups, bounds=RATE)
    if rival:
        key = replace(key, metric="pair_accuracy_change", versus=rival[0])
        log.add_change(key, right - pair_outcomes(rival[1], *pairs.halves), groups)


def rivals(inputs, out):
    """Each model's probe on our anomalies and on random edits, and its own probability."""
    log, tests = ResultLog(), (cola(inputs), blimp(inputs, BLIMP_PAIRS))
    sources = {
        "anomalies": {"anomaly": PAPER_ANOMALIES, "max_pairs": PAIRS // len(PAPER_ANOMALIES)},
        "random_edit": {"anomaly": "random_edit", "max_pairs": PAIRS},
    }
    corpus = inputs.corpus("train") | {"column": "premise", "max_edits": 1, "num_proc": 2}
    for model, views in VIEWS.items():
        keys, probes = {}, {}
        for name, settings in sources.items():
            data = inputs.built(f"general-{name}", sa.build, **corpus, **settings)
            options = {"probe": "logreg", "analysis": GENERAL, "dtype": "float32"} | views
            options["out"] = out / f"{Path(model).name}-{name}"
            folder = sa.probe(model, data=without_clean(data), **options)
            probes[name] = probe = sa.load_probe(folder)
            size = select(read_results(folder).measurements, analysis=GENERAL)[0]["train_size"]
            keys[name] = {"layer": probe.layer, "pooling": probe.pooling, "train_size": size}
        for pairs in tests:
            scores = scores_of(model, probes, views["layers"], pairs.sentences.tolist())
            for name, own in scores.items():
                key = Key(analysis=GENERAL, encoder=model, train=name, **keys.get(name, {}))
                rival = None if name == "anomalies" else ("anomalies", scores["anomalies"])
                measure_scores(log, key, pairs, own, rival)
    return log.measurements()


def without_clean(folder):
    """No threshold is needed here, and the clean sentences would add a third to the encoding."""
    names = load_folder(folder).task_names([])
    return {name: datasets.load_dataset(str(folder), name) for name in names}


def scores_of(model, probes, layers, texts):
    scores = {}
    for name, probe in probes.items():
        # With all the layers, the second probe finds its vectors in the cache.
        vectors = sa.encode(texts, model, layer=layers, pooling=probe.pooling, dtype=probe.dtype)
        scores[name] = probe.predict(vectors[layers.index(probe.layer)])
    tokens = AutoTokenizer.from_pretrained(model)(texts, add_special_tokens=False)["input_ids"]
    surprisal = -sa.log_probs(texts, model)
    return scores | {"sum": surprisal, "per_token": surprisal / list(map(len, tokens))}


def detector(inputs, out):
    """`score english` and `locate english`, as a user would call them."""
    log, key = ResultLog(), Key(analysis=GENERAL, encoder=ROBERTA, train="english")
    pairs = cola(inputs)
    rows = sa.score("english", pairs.sentences.tolist())
    measure_scores(log, key, pairs, np.array([row["any"] for row in rows]))
    flagged = np.array([row["flagged"] for row in rows])
    for label, metric in enumerate((FALSE_POSITIVE_RATE, "detection_rate")):
        own = replace(key, test="cola", subset="score", metric=metric)
        log.add_mean(own, flagged[pairs.labels == label], pairs.groups[pairs.labels == label])
    pairs = blimp(inputs, BLIMP_PAIRS)
    scores = np.array([row["any"] for row in sa.score("english", pairs.sentences.tolist())])
    surprisal = -sa.log_probs(pairs.sentences.tolist(), ROBERTA)
    measure_scores(log, key, pairs, scores, ("sum", surprisal))
    for test, (texts, options) in clean_texts(inputs).items():
        for command in (sa.score, sa.locate):
            own = replace(key, test=test, subset=command.__name__, metric=FALSE_POSITIVE_RATE)
            log.add_mean(own, flags(command, texts, **options), list(map(identity, texts)))
    if inputs.options.agreement_errors:
        measure_real_errors(log, key, Path(inputs.options.agreement_errors))
    return log.measurements()


def flags(command, texts, **options):
    """Whether each sentence gets any flag."""
    rows = enumerate(command("english", texts, **options), start=1)
    flagged = {row.get("record", number) for number, row in rows if row["flagged"]}
    return [number in flagged for number in range(1, len(texts) + 1)]


def clean_texts(inputs):
    """By name, the sentences and the options to flag them with."""
    found = {}
    for split in ("validation_matched", "validation_mismatched"):
        settings = {"column": "premise", "anomaly": "bshift", "split_sizes": "0,0,100"}
        settings |= inputs.corpus(split) | {"max_pairs": SENTENCES}
        clean = load_folder(inputs.built(f"clean-{split}", sa.build, **settings)).clean
        found[split] = clean.sentences.sentences.tolist(), {}
    found["unfiltered"] = inputs.premises("validation_matched")[:SENTENCES], {}
    if inputs.options.web_text:
        (table,) = read_tables(inputs.options.web_text)
        distinct = {identity(text): text for text in table.texts(table.text_columns()[0])}
        texts = [distinct[key] for key in sorted(filter(None, distinct), key=digest)]
        found |= {"web": (texts[::2], {}), "web_with_clean": (texts[::2], {"clean": texts[1::2]})}
    return found


def measure_real_errors(log, key, folder):
    broken = [row for row in agreement_errors.read(folder / "wiked_train.conll.gz") if row[1]]
    texts, errors = zip(*sorted(broken, key=digest)[:SENTENCES], strict=True)
    by_sentence = [[] for _ in texts]
    for word in sa.locate("english", texts):
        by_sentence[word["record"] - 1].append(word)
    found, hits = [], []
    for words, spans in zip(by_sentence, errors, strict=True):
        labels = np.array([any(a < w["end"] and w["start"] < b for a, b in spans) for w in words])
        found.append(any(w["flagged"] for w, label in zip(words, labels, strict=True) if label))
        hits.append(top_word_hit(np.array([word["any"] or 0 for word in words]), labels))
    key = replace(key, test="wiked_train", subset="locate")
    log.add_mean(replace(key, metric="detection_rate"), found, texts)
    log.add_mean(replace(key, metric="hit_rate"), hits, texts, bounds=RATE)


RUNS = {"general": rivals, "detector": detector}
