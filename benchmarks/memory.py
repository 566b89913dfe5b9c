"""Peak memory of `probe --layers all` at the paper's size, with a stand-in for the encoder."""

import os
import resource
import sys
import tempfile
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
from measuring import arguments, empty_cache, timed

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import ANOMALIES, PAPER_ANOMALIES
from syntactic_anomalies.models.encoders.families import FAMILIES
from syntactic_anomalies.models.encoders.protocol import Encoder
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET
from syntactic_anomalies.pairs.storage import write_dataset

DEPTH, WIDTH = 24, 1024


class StandIn(Encoder):
    """Noise of roberta-large's shape, shifted where the sentence ends in 1."""

    fingerprint = "0" * 32

    def __init__(self, path, options):
        self.name, self.details = "stand-in", {}
        self.outputs = options.views(self.name, DEPTH)
        self._rng = np.random.default_rng(0)

    def lengths(self, sentences):
        return [20] * len(sentences)

    def extract(self, batch):
        vectors = self._rng.random((len(batch), WIDTH), np.float32)
        vectors[:, 0] += 2 * np.array([text.endswith("1") for text in batch])
        return [vectors + np.float32(view.layer) for view in self.outputs]


def made_up_dataset(folder, sentences):
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in product(ascii_lowercase, repeat=3)])

    def table(split, share):
        rows = range(round(sentences * share / 2) * 2)
        # Random words, as sentences from one template would count as near-duplicates.
        texts = list(map(" ".join, rng.choice(words, (len(rows) // 2, 20))))
        return pa.table(
            {
                "sentence": [f"{texts[row // 2]} {row % 2}" for row in rows],
                "label": [row % 2 for row in rows],
                "pair_id": [f"{split}{row // 2}" for row in rows],
            }
        )

    shares = {"train": 0.8, "validation": 0.1, "test": 0.1}
    configs = {t: {s: table(s, share) for s, share in shares.items()} for t in PAPER_ANOMALIES}
    small = ANOMALY_DATASET.read_manifest(sa.build(max_pairs=1, out=folder))
    details = {name: value for name, value in small.items() if name not in ("configs", "files")}
    card_values = {"declarations": ANOMALIES, "examples": dict.fromkeys(PAPER_ANOMALIES, ())}
    card = "syntactic_anomalies.md"
    write_dataset(
        folder, ANOMALY_DATASET, configs, details=details, card=card, card_values=card_values
    )


def main():
    options = arguments(__doc__, sentences=89_000)
    FAMILIES["stand-in"] = StandIn
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SYNTACTIC_ANOMALIES_CACHE"] = str(empty_cache(scratch))
        places = {"data": Path(scratch) / "data", "out": Path(scratch) / "results"}
        made_up_dataset(places["data"], options.sentences)
        # The MLP holds one more copy of its vectors, but would take hours on every layer.
        for settings in ({"layers": "all", "probe": "logreg"}, {"config": PAPER_ANOMALIES[:2]}):
            seconds, _ = timed(sa.probe, "stand-in", **places, **settings)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(
                f"{settings}: {seconds:.0f} s, {sa.cache()[0]['bytes'] / 1e9:.1f} GB on disk, "
                f"peak so far {peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.1f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main()
