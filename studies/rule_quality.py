"""Score the perturbation rules against a file of cases.

Each line of the file is a JSON object with `task`, `sentence` and `expected`, which is the
perturbed sentence or null for "skip".
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from syntactic_anomalies.anomalies import Skip, apply, check_sentence, parse
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, load_parser

VERDICTS = ("exact", "wrong", "skipped", "null skipped", "null edited")


def judge(cases, parser):
    """Yield each case with its verdict and the rule's output or reason for skipping."""
    for case, doc in zip(cases, parse(parser, [c["sentence"] for c in cases]), strict=True):
        outcome = check_sentence(doc) or apply(case["task"], doc)
        if isinstance(outcome, Skip):
            yield case, "skipped" if case["expected"] else "null skipped", outcome.reason
        elif case["expected"] is None:
            yield case, "null edited", outcome.perturbed
        else:
            exact = outcome.perturbed == case["expected"]
            yield case, "exact" if exact else "wrong", outcome.perturbed


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("cases", type=Path)
    options.add_argument("--parser", default=DEFAULT_PARSER)
    options.add_argument("--misses", action="store_true", help="also list the cases that differ")
    arguments = options.parse_args()

    lines = arguments.cases.read_text(encoding="utf-8").splitlines()
    cases = [json.loads(line) for line in lines if line.strip()]
    counts = defaultdict(Counter)
    for case, verdict, output in judge(cases, load_parser(arguments.parser)):
        counts[case["task"]][verdict] += 1
        if arguments.misses and verdict not in ("exact", "null skipped"):
            print(f"{case['task']}, {verdict}: {case['sentence']}\n    {output}")
    counts["all"] = sum(counts.values(), Counter())

    print(f"{'':12}" + "".join(f"{verdict:>14}" for verdict in VERDICTS))
    for task, count in counts.items():
        print(f"{task:12}" + "".join(f"{count[verdict]:14}" for verdict in VERDICTS))


if __name__ == "__main__":
    main()
