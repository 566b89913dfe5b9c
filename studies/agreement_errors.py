"""Saved word probes on the agreement errors of Davis et al. 2022, through `sa.locate`.

    python studies/agreement_errors.py RESULTS FOLDER

FOLDER holds marvin_linzen/*.conll and wiked_train.conll.gz: a token and its label a line.
"""

import argparse
import html
import re
from itertools import groupby
from pathlib import Path

import fsspec
import numpy as np

import syntactic_anomalies as sa
from syntactic_anomalies.corpus.text import normalize
from syntactic_anomalies.corpus.tokenized import detokenize
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.results.samples import RATE, Sample
from syntactic_anomalies.scoring.estimators import mean_over_tasks
from syntactic_anomalies.scoring.localization import Ratio, top_word_hit, word_metrics

PROBES = (("agree_shift",), ("agree_shift", "agree_past"))


def read(path):
    """Each sentence as it would be written, with the characters that are labelled as errors."""
    with fsspec.open(str(path), "rt", encoding="utf-8", compression="infer") as file:
        blocks = re.split(r"\n\s*\n", file.read().strip())
    for block in blocks:
        tokens, labels = zip(*(line.rsplit(None, 1) for line in block.split("\n")), strict=True)
        tokens = [detokenize(normalize(html.unescape(token))) for token in tokens]
        text, end, errors = detokenize(" ".join(tokens)), 0, []
        for token, label in zip(tokens, labels, strict=True):
            end = text.index(token, end) + len(token)
            errors += [(end - len(token), end)] * (label != "C")
        yield text, errors


def outcomes(results, path, **options):
    """For each set of probes, the metrics over words and whether each top word is an error."""
    texts, errors = zip(*read(path), strict=True)
    rows = sa.locate(results, texts, **options)
    words = {record: list(own) for record, own in groupby(rows, key=lambda row: row["record"])}
    for names in (names for names in PROBES if set(names) <= rows[0].keys()):
        counts, hits = [], []
        for record, spans in enumerate(errors, start=1):
            own = words.get(record, [])
            scores = np.array([max(word[name] or 0 for name in names) for word in own])
            labels = np.array([any(a < w["end"] and w["start"] < b for a, b in spans) for w in own])
            # An error that is labelled on a punctuation mark counts as missed.
            counts.append([labels[scores > 0.5].sum(), (scores > 0.5).sum(), len(spans)])
            hits += [top_word_hit(scores, labels)] * bool(spans)
        yield "+".join(names), word_metrics(*np.array(counts).T), hits


def measure(results, folder, **options):
    """Rows as in results.jsonl. Marvin & Linzen's figures are means over the constructions."""
    log, folder = ResultLog(), Path(folder)
    tests = {
        "marvin_linzen": sorted(folder.glob("marvin_linzen/*.conll")),
        "wiked_train": [folder / "wiked_train.conll.gz"],
    }
    for test, paths in tests.items():
        for parts in zip(*(outcomes(results, path, **options) for path in paths), strict=True):
            trains, metrics, hits = zip(*parts, strict=True)
            key = {"analysis": "localization", "train": trains[0], "test": test}
            for name in metrics[0]:
                ratios = [each[name] for each in metrics]
                # A construction with no flagged word has a precision of 0.
                ratios = [Ratio(r.numerator, r.denominator + (r.value is None)) for r in ratios]
                rates = [
                    ratio.statistic([f"{path} {row}" for row in range(len(ratio.numerator))])
                    for path, ratio in zip(paths, ratios, strict=True)
                ]
                n = sum(len(ratio.numerator) for ratio in ratios)
                log.add(Key(**key, metric=name), Sample(mean_over_tasks(rates), n))
            pooled = np.concatenate(hits)
            log.add_mean(Key(**key, metric="hit_rate"), pooled, range(len(pooled)), bounds=RATE)
    return log.measurements()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results")
    parser.add_argument("folder")
    parser.add_argument("--encoder")
    for row in measure(**vars(parser.parse_args())):
        print(*(row[name] for name in ("test", "train", "metric")), f"{row['value']:.3f}")


if __name__ == "__main__":
    main()
