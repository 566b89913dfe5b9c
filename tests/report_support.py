"""Made-up results whose right report is known, and reading a report's files."""

import csv
from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
from support import SENTENCES

from syntactic_anomalies.analyses.catalogue import ANALYSES
from syntactic_anomalies.analyses.overall import record_overall
from syntactic_anomalies.analyses.preference import record_preference
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.models.likelihood.scores import TokenScores
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.opening import summaries_of
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.reporting.writing import sections_of
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import CHANCE, Key
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.samples import RATE, Null
from syntactic_anomalies.results.storage import (
    PREFERENCE_RESULTS,
    PROBE_RESULTS,
    read_runs,
    write_results,
)


def table(folder, name):
    (path,) = folder.glob(f"*-{name}.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def nearly_by_heart(sentences, ending=""):
    """Knows the sample by heart but errs on every eleventh length, in both directions."""
    known = set(SENTENCES)
    return [[(text.removesuffix(ending) in known) ^ (len(text) % 11 == 0)] for text in sentences]


def figure(value, encoder, task, analysis="detection", layer=4, **fields):
    """With an interval of three points on each side, so 53% is unclear and 60% is clear."""
    view = {"layer": layer, "pooling": "mean"} if encoder else {}
    key = Key(analysis=analysis, encoder=encoder, seed=0, train=task, test=task, **view, **fields)
    return asdict(key) | {"value": value, "ci_low": value - 0.03, "ci_high": value + 0.03, "n": 400}


def made_up_run(out, figures, sentences=("It rains.", "It rain."), models=None, **manifest):
    """Each probe gets every pair of `sentences` wrong. `models` adds to their entries."""
    view = {"layer": 4, "pooling": "mean"}
    names = dict.fromkeys(m["encoder"] for m in figures if m["encoder"])
    encoders = {
        n: {"main_view": view, "best_view": view} | (models or {}).get(n, {}) for n in names
    }
    tested = (m for m in figures if m["analysis"] in ("detection", "test_set"))
    probes = [m for m in tested if m["metric"] == "accuracy"]
    fields = ("analysis", "encoder", "layer", "pooling", "seed", "train", "test")
    predictions = [
        {name: m[name] for name in fields}
        | {"probe": "logreg", "pair_id": str(row // 2), "sentence": sentence, "label": row % 2}
        | {"probability": 0.25}
        for m in probes
        for row, sentence in enumerate(sentences)
    ]
    # A model that is named as on the Hub is taken to be from there.
    encoders = {n: about | {"revision": "0" * ("/" in n)} for n, about in encoders.items()}
    layers = "all" if len({m["layer"] for m in probes}) > 1 else "last"
    manifest = {
        "command": None,
        "settings": {"seeds": 1, "probe": "logreg", "layers": layers},
        "dataset": {"fingerprint": "", "demo_data": False, "sources": ["made up"]},
        "encoders": encoders,
        "notes": [],
    } | manifest
    write_results(out, PROBE_RESULTS, Results(manifest, figures, pa.Table.from_pylist(predictions)))
    return out


def told(*folders):
    """The page's opening sentences, and each section's findings by its title."""
    studies = Studies.of(compared_and_judged(read_runs(folders)))
    opening = [sentence for each in summaries_of(studies) for sentence in each.sentences]
    return opening, {section.title: section.findings for section in sections_of(studies)}


def right(share, rows=400, draw=0):
    """Exactly this share of the rows. Under one `draw`, a larger share holds a smaller one."""
    return np.random.default_rng(draw).permutation(rows) < round(share * rows)


def answered_run(out, answers, validation=None, probe="logreg", seeds=1, more=()):
    """`answers[analysis, encoder, layer, task]` says which sentences were right, for each seed.

    `validation[encoder, layer, task]` is a share of right answers. `more` has further measurements.
    """
    log, deepest, general = ResultLog(), {}, {}
    joint = "+".join(dict.fromkeys(key[3] for key in answers if key[0] == "detection"))
    for (analysis, encoder, layer, task), by_seed in answers.items():
        if analysis == "general":
            general[encoder] = {"layer": layer, "pooling": "mean"}
        else:
            deepest[encoder] = max(layer, deepest.get(encoder) or 0) if layer is not None else None
        train = joint if analysis == "general" else task
        view = {"encoder": encoder, "layer": layer, "pooling": encoder and "mean", "probe": probe}
        for seed, correct in enumerate(np.atleast_2d(by_seed)):
            key = Key(analysis=analysis, seed=seed, train=train, test=task, **view)
            rows = np.arange(len(correct))
            texts = [f"{task} {row // 2} {'break' if row % 2 else 'holds'}." for row in rows]
            pairs = Pairs.of(task, texts, rows % 2, [f"{task}{row // 2}" for row in rows])
            probabilities = np.where(correct == rows % 2, 0.75, 0.25)
            fields = ("analysis", "encoder", "layer", "pooling", "probe", "seed", "train", "test")
            log.add_predictions(key, fields, pairs.columns() | {"probability": probabilities})
            log.add_mean(key, correct, pairs.groups, null=Null(CHANCE, 0.5, over_repeats=False))
            ranked = correct.reshape(-1, 2).mean(axis=1)
            key = replace(key, metric="pair_accuracy")
            log.add_mean(key, ranked, pairs.groups[::2], bounds=RATE)
            if analysis == "detection" and (
                share := (validation or {}).get((encoder, layer, task))
            ):
                log.add_mean(replace(key, metric="validation_accuracy"), right(share), range(400))
    views = {n: {"layer": layer, "pooling": "mean"} for n, layer in deepest.items() if n}
    models = {name: {"main_view": view, "best_view": view} for name, view in views.items()}
    for name, view in general.items():
        models[name]["general"] = view
    settings = {"seeds": seeds, "probe": probe, "layers": "all" if validation else "last"}
    results = log.results(_manifest(models, settings))
    results.measurements.extend(more)
    write_results(out, PROBE_RESULTS, results)
    return out


def preferred_run(out, tasks, models):
    """`tasks` has each one's (normal, perturbed) pairs, and `models` each one's costly words.

    Any other word costs one nat.
    """
    log, tests = ResultLog(), []
    for task, halves in tasks.items():
        texts, rows = [text for pair in halves for text in pair], np.arange(2 * len(halves))
        tests.append(Pairs.of(task, texts, rows % 2, [f"{task}{row // 2}" for row in rows]))
    for name, costs in models.items():

        def score(text, costs=costs):
            nats = [-costs.get(word.strip("."), 1.0) for word in text.split()]
            return TokenScores(text, word_spans(text), np.array(nats))

        scorer = SimpleNamespace(name=name, score=lambda texts, _: list(map(score, texts)))
        key = Key(analysis="preference", encoder=name)
        outcomes = record_preference(log, key, scorer, tests)
        record_overall(log, key, outcomes, tests)
    about = {name: {"method": "sum", "convention": "Made up."} for name in models}
    write_results(out, PREFERENCE_RESULTS, log.results(_manifest(about, {})))
    return out


def _manifest(models, settings):
    return {
        "command": None,
        "settings": settings,
        "dataset": {"fingerprint": "", "demo_data": False, "sources": ["made up"]},
        "encoders": models,
        "notes": [],
        "intervals": "closed form",
        "claims": [claim for analysis in ANALYSES.values() for claim in analysis.claims],
    }
