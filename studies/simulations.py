"""How often intervals cover the truth, and how often noise gives a finding."""

import argparse
from dataclasses import replace

import numpy as np
from huggingface_hub.utils import disable_progress_bars
from scipy.special import expit

from syntactic_anomalies.analyses.catalogue import ANALYSES
from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.comparisons import compare_encoders
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key, matching, pick

WIDTH = 12
SIZES = {"train": 100, "validation": 30, "test": 80}


def covers(measurement, truth):
    return measurement["ci_low"] <= truth <= measurement["ci_high"]


def accuracy_coverage(rng, runs, groups, copies=1, seeds=1, seed_spread=0.0):
    """Groups differ in how hard they are, and seeds in how good. Both are normal, in logits."""
    truth = expit(1.7 + np.hypot(1, seed_spread) * rng.normal(size=10**6)).mean()
    ids, covered = np.arange(groups).repeat(2 * copies), []
    for _ in range(runs):
        logits = 1.7 + rng.normal(size=groups).repeat(2) + seed_spread * rng.normal(size=(seeds, 1))
        correct = (rng.random(logits.shape) < expit(logits)).repeat(copies, axis=1)
        covered.append(covers(ResultLog().add_mean(Key(analysis=""), correct, ids), truth))
    return np.mean(covered)


def task(name):
    """Each sentence ends in its row number. Tasks with the same sentences would share a probe."""
    splits = np.repeat(list(SIZES), [2 * size for size in SIZES.values()])
    rows = np.arange(len(splits))
    return replace(
        Pairs.of(name, [f"{name} {row}" for row in rows], rows % 2, rows // 2), splits=splits
    )


def encoder(rng, name, sources, signal=0.0):
    """The halves of a pair share most of their vector, as real sentences do."""
    vectors = {}
    for pairs in sources:
        shared = rng.normal(size=(len(pairs) // 2, WIDTH)).repeat(2, axis=0)
        vectors[pairs.name] = shared + 0.5 * rng.normal(size=shared.shape)
        vectors[pairs.name][:, 0] += signal * pairs.labels

    def features(pairs):
        places = map(str.split, pairs.sentences)
        return np.array([vectors[source][int(row)] for source, row in places], np.float32)

    return ProbeSpec(name, None, None, "logreg", 0, features)


def permuted_coverage(rng, runs):
    covered = []
    for seed in range(runs):
        study = Study(StudyData([task("task")]), ProcessGroup.alone(), "logreg")
        spec = encoder(rng, "sound", study.data.tasks, signal=3)
        ANALYSES["permuted_labels"].run(study, [replace(spec, seed=seed)])
        covered.append(covers(pick(study.log.measurements(), metric="accuracy"), 0.5))
    return np.mean(covered)


def noise_findings(rng, runs):
    """The share of runs with no finding, then with no interval that leaves out its null."""
    tasks = [task(name) for name in PAPER_ANOMALIES]
    forms = {name: task(f"{name}_content_only") for name in PAPER_ANOMALIES}
    data, quiet = StudyData(tasks, forms), []
    for _ in range(runs):
        study = Study(data, ProcessGroup.alone(), "logreg")
        specs = [encoder(rng, name, data.tasks_and_content_only) for name in "ab"]
        for spec in specs:
            for analysis in map(
                ANALYSES.get, ("detection", "transfer", "joint_transfer", "content_only")
            ):
                analysis.run(study, [spec])
        saved = matching(study.log.predictions(), analysis="detection")
        compare_encoders({name: matching(saved, encoder=name) for name in "ab"}, study.log)
        claims = [claim for analysis in ANALYSES.values() for claim in analysis.claims]
        (run,) = judged([study.log.results({"claims": claims, "majority_rates": {}})]).runs
        tested = [m for m in run.measurements if "verdict" in m]
        no_finding = not any(m["verdict"].sign for m in tested)
        quiet.append([no_finding, all(covers(m, m["verdict"].null) for m in tested)])
    return len(tested), *np.mean(quiet, axis=0)


def main():
    disable_progress_bars()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="A tenth where probes are trained.")
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    settings = [{"groups": groups} for groups in (10, 30, 80, 500)]
    settings.append({"groups": 80, "copies": 10})
    settings += [
        {"groups": 500, "seeds": seeds, "seed_spread": spread}
        for spread in (0, 0.3)
        for seeds in (2, 3, 5, 10)
    ]
    for setting in settings:
        print(f"Accuracy, {setting}: {accuracy_coverage(rng, runs, **setting):.1%} covered")
    print(f"Permuted labels: {permuted_coverage(rng, runs // 10):.1%} cover 50%")
    tests, quiet, unadjusted = noise_findings(rng, runs // 10)
    print(f"Noise, {tests} tests: no finding in {quiet:.1%}; by intervals alone, {unadjusted:.1%}")


if __name__ == "__main__":
    main()
