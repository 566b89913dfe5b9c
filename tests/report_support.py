"""Made-up results whose right report is known, and reading a report's files."""

import csv
from dataclasses import asdict

import pyarrow as pa
from support import SENTENCES

from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import PROBE_RESULTS, write_results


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
    probes = [m for m in figures if (m["analysis"], m["metric"]) == ("detection", "accuracy")]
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
