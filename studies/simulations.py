"""How often intervals cover the truth, and how often noise gives a finding.

docs/statistics.md sums up the tables that it prints.
"""

import argparse
from dataclasses import replace
from itertools import product

import numpy as np
from huggingface_hub.utils import disable_progress_bars
from simulated_figures import FIGURES, NULLS
from simulated_items import print_correlations, print_effects

from syntactic_anomalies.analyses.catalogue import ANALYSES
from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.measurements import pick

RATES = (0.5, 0.75, 0.9, 0.95, 0.98, 0.99, 0.997)
GROUPS = (10, 30, 100, 300, 1000)
WIDTH = 12
SIZES = {"train": 100, "validation": 30, "test": 80}


def covers(measurement, truth):
    return measurement["ci_low"] <= truth <= measurement["ci_high"]


def coverage(figure, rng, runs, rate, groups):
    """The share of intervals that cover the truth, and their width over the least that would."""
    draws = [figure(rng, rate, groups) for _ in range(runs)]
    truth, value, low, high = np.array([(truth, *found) for truth, found in draws if found]).T
    assert (low < high).all()
    needed = np.ptp(np.quantile(value, (0.025, 0.975)))
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low) / (needed or np.nan)


def print_coverage(rng, runs):
    print(f"| Figure | {' | '.join(f'{n:,} groups' for n in GROUPS)} | Width |")
    print(f"|---|{'--:|' * (len(GROUPS) + 1)}")
    for name, figure in FIGURES.items():
        found = {cell: coverage(figure, rng, runs, *cell) for cell in product(RATES, GROUPS)}
        least = (min(found[rate, groups][0] for rate in RATES) for groups in GROUPS)
        cells = [*(f"{share:.1%}" for share in least), f"{found[0.75, 100][1]:.1f}×"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_nulls(rng, runs):
    print("\n| No true difference | p < 0.05, at worst | p < 0.001, over all |\n|---|--:|--:|")
    for name, null in NULLS.items():
        cells = product(RATES, GROUPS[1::2])
        p_values = np.array([[null(rng, *cell) for _ in range(runs)] for cell in cells])
        worst, rare = (p_values < 0.05).mean(axis=1).max(), (p_values < 0.001).mean()
        print(f"| {name} | {worst:.1%} | {rare:.2%} |", flush=True)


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
    analyses = ("detection", "transfer", "joint_transfer", "content_only")
    manifest = {
        "claims": [claim for analysis in ANALYSES.values() for claim in analysis.claims],
        "majority_rates": {},
        "encoders": {name: {"main_view": {"layer": None, "pooling": None}} for name in "ab"},
        "resume": {name: {"spec": name} for name in "ab"},
    }
    for _ in range(runs):
        study = Study(data, ProcessGroup.alone(), "logreg")
        for name in "ab":
            spec = encoder(rng, name, data.tasks_and_content_only)
            for analysis in analyses:
                ANALYSES[analysis].run(study, [spec])
            ANALYSES["random_weights"].run(study, [encoder(rng, name, data.tasks)])
        (run,) = compared_and_judged([study.log.results(manifest)]).runs
        tested = [m for m in run.measurements if "verdict" in m]
        no_finding = not any(m["verdict"].sign for m in tested)
        quiet.append([no_finding, all(covers(m, m["verdict"].null) for m in tested)])
    return len(tested), *np.mean(quiet, axis=0)


def print_rates(rng, runs):
    print_coverage(rng, runs)
    print_nulls(rng, runs)
    print(f"\nPermuted labels: {permuted_coverage(rng, runs // 10):.1%} cover 50%")
    tests, quiet, unadjusted = noise_findings(rng, runs // 10)
    print(f"Noise, {tests} tests: no finding in {quiet:.1%}; by intervals alone, {unadjusted:.1%}")


PARTS = {
    "effects": lambda rng, runs: print_effects(rng, 5 * runs),
    "correlations": print_correlations,
    "rates": print_rates,
}


def main():
    disable_progress_bars()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="A tenth where probes are trained.")
    parser.add_argument("--only", choices=PARTS, action="append", help="Default: every part.")
    arguments = parser.parse_args()
    for part in arguments.only or PARTS:
        PARTS[part](np.random.default_rng(0), arguments.runs)


if __name__ == "__main__":
    main()
