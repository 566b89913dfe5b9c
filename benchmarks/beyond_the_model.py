"""What a whole `prefer` run spends beyond the model, on made-up pairs of BLiMP's size and layout.

Both models take no time, and get about a fifth of the pairs wrong. The second is a real one whose
forward passes are replaced, so that the cache and the word scores are timed too. Loading it and
its tokenizer's own work count as the model's.
"""

import json
import os
import tempfile
import zlib
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measuring import arguments, timed

import syntactic_anomalies as sa
from syntactic_anomalies.models.likelihood.causal import CausalScorer
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.loading.transformer import Transformer
from syntactic_anomalies.pairs.layout import SAMPLE
from syntactic_anomalies.results.benchmarks.blimp import BLIMP


def write_pairs(file, tasks, pairs):
    words = sorted({w for w in SAMPLE.read_text("utf-8").split() if w.isalpha() and w.islower()})
    paradigms = [(phenomenon, name) for phenomenon, own in BLIMP.items() for name in own]
    rng, lines = np.random.default_rng(0), []
    for phenomenon, name in paradigms[:tasks]:
        for number, drawn in enumerate(rng.integers(len(words), size=(pairs, 7))):
            start, end = (" ".join(words[n] for n in part) for part in np.split(drawn, [4]))
            halves = {"sentence_good": f"{start} is {end}.", "sentence_bad": f"{start} are {end}."}
            about = {"field": "syntax", "linguistics_term": phenomenon, "UID": name}
            lines.append(json.dumps(halves | about | {"pairID": str(number)}))
    file.write_text("\n".join(lines), "utf-8")


def function(sentences):
    return [-9 - 0.37 * (" are " in s) - zlib.crc32(s.encode()) / 2**32 for s in sentences]


def token_scores(scorer, sequences, given):
    is_ = scorer._model.tokenizer.convert_tokens_to_ids("Ġis")
    nats = (-4 - 0.37 * (is_ not in ids) - hash(ids) % 997 / 997 for ids in sequences)
    return [np.full(len(ids) - 1, next(nats) / (len(ids) - 1), np.float32) for ids in sequences]


def seconds_of_run(model, data, out):
    """In all, and of those in the model."""
    own = []

    def clocked(owner, name):
        def call(*values, **options):
            seconds, result = timed(work, *values, **options)
            own.append(seconds)
            return result

        work = getattr(owner, name)
        return patch.object(owner, name, call)

    with (
        patch.object(CausalScorer, "log_probs", token_scores),
        clocked(LoadedModel, "_read"),
        clocked(Transformer, "tokenize"),
    ):
        return timed(sa.prefer, model, data=data, out=out)[0], sum(own)


def main():
    options = arguments(__doc__, tasks=67, pairs=1000, model="EleutherAI/pythia-14m")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["SYNTACTIC_ANOMALIES_CACHE"] = str(folder / "cache")
        for name, tasks, pairs in (("few", 2, 20), ("all", options.tasks, options.pairs)):
            write_pairs(folder / "pairs.jsonl", tasks, pairs)
            data = sa.import_pairs(folder / "pairs.jsonl", out=folder / name)
            for kind, model in (("function", function), ("tokens", options.model)):
                seconds, own = seconds_of_run(model, data, folder / f"{name}_{kind}")
                if name == "all":  # The small runs have imported the libraries.
                    print(
                        f"{tasks * pairs:,} pairs, scored by {kind}: {seconds - own:.1f} s, and "
                        f"{own:.1f} s in the model"
                    )


if __name__ == "__main__":
    main()
