"""The yield of agree_subject in a built dataset, its kinds of pair, and a seeded sample to read."""

from collections import Counter
from random import Random

from inputs import arguments

from syntactic_anomalies.pairs.layout import ANOMALY_DATASET
from syntactic_anomalies.pairs.storage import open_dataset

CONFIG = "agree_subject"
DISTANCES = ("1", "2", "3-4", "5-9", "10+")
ATTRACTORS = ("0", "1", "2+")


def kind(row):
    distance = DISTANCES[sum(int(row["distance"]) >= edge for edge in (2, 3, 5, 10))]
    return row["number"], distance, ATTRACTORS[min(int(row["attractors"]), 2)]


def main():
    options = arguments(__doc__, data=None, sample=50, seed=0)
    built = open_dataset(options.data, ANOMALY_DATASET)
    rows = [row for s in built.configs[CONFIG] for row in built.table(CONFIG, s).to_pylist()]
    pairs = list(zip(rows[::2], rows[1::2], strict=True))
    examined = built.manifest["examined"]
    print(f"{len(pairs):,} pairs from {examined:,} sentences: {len(pairs) / examined:.1%}\n")

    counts = Counter(kind(normal) for normal, _ in pairs)
    print(f"{'subject':10}{'attractors':12}" + "".join(f"{each:>8}" for each in DISTANCES))
    for number in ("singular", "plural"):
        for attractors in ATTRACTORS:
            cells = (counts[number, distance, attractors] for distance in DISTANCES)
            print(f"{number:10}{attractors:12}" + "".join(f"{cell:8,}" for cell in cells))

    drawn = Random(options.seed).sample(pairs, min(options.sample, len(pairs)))
    for place, (normal, perturbed) in enumerate(drawn, 1):
        text, verb = perturbed["sentence"], int(perturbed["answer_start"])
        (start,), (end,) = perturbed["span_starts"], perturbed["span_ends"]
        noun = normal["sentence"][start : normal["span_ends"][0]]
        print(
            f"\n{place}. {text[:start]}[{noun} > {text[start:end]}]{text[end:verb]}"
            f"({perturbed['answer']}) {text[verb:]}"
        )


if __name__ == "__main__":
    main()
