"""What `prefer` spends beyond the model, on a benchmark of BLiMP's size with made-up scores."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from measuring import arguments, timed

from syntactic_anomalies.analyses.preference import PREFERENCE_CLAIM, record_preference
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.models.likelihood.scorer import TokenScores
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.writing import write_report
from syntactic_anomalies.results.comparisons import with_comparisons
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.results.storage import PREFERENCE_RESULTS, read_results, write_results
from syntactic_anomalies.runs.prefer import record_mean


def made_up_task(number, pairs):
    rows = np.arange(2 * pairs)
    texts = [f"The dogs of {row // 2} in {number} bark{'s' * (row % 2)} at us." for row in rows]
    return Pairs.of(f"task{number}", texts, rows % 2, [f"{number}/{row // 2}" for row in rows])


def made_up_scorer(tests):
    """It gets about a fifth of the pairs wrong."""
    rng, scores = np.random.default_rng(0), []
    for test in tests:
        for text, label in zip(test.sentences, test.labels, strict=True):
            spans = word_spans(text)
            scores.append(TokenScores(text, spans, rng.normal(-4 - 0.4 * label, 1, len(spans))))
    return SimpleNamespace(name="model", score=lambda _: scores)


def measured(scorer, tests):
    log, key = ResultLog(), Key(analysis="preference", encoder=scorer.name)
    record_mean(log, key, record_preference(log, key, scorer, tests), tests)
    return log


def main():
    options = arguments(__doc__, tasks=67, pairs=1000)
    tests = [made_up_task(number, options.pairs) for number in range(options.tasks)]
    seconds, log = timed(measured, made_up_scorer(tests), tests)
    print(f"Word scores, figures and intervals: {seconds:.1f} s")
    manifest = {
        "command": None,
        "settings": {},
        "dataset": {"demo_data": False, "sources": []},
        "encoders": {"model": {"method": "sum", "convention": "Made up."}},
        "notes": [],
        "claims": [PREFERENCE_CLAIM],
    }
    with tempfile.TemporaryDirectory() as scratch:
        write_results(out := Path(scratch) / "run", PREFERENCE_RESULTS, log.results(manifest))
        seconds, run = timed(with_comparisons, read_results(out))
        print(f"Comparisons between tasks: {seconds:.1f} s")
        seconds, _ = timed(lambda: write_report(compared_and_judged([run]), out / "report.html"))
        print(f"The report: {seconds:.1f} s, {(out / 'report.html').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
