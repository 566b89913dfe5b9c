"""One small run of each kind, through the public interface alone.

`python tests/reference_runs.py FOLDER` records them with whichever copy of the package Python
imports. `tests/reference_runs/` holds what release 67f7275 gave.
"""

import contextlib
import json
import shutil
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import torch
from architectures import save_language_model
from stress_support import fooled_by_negation, save_classifier
from support import ROOT
from transformers import AutoModelForSequenceClassification

import syntactic_anomalies as sa

RECORDED = ROOT / "tests/reference_runs"
DATA = {"data": RECORDED / "data", "dtype": "float32"}
ONE_TASK = DATA | {"config": "verb_ob", "probe": "logreg"}
STRESS_DATA = ROOT / "tests/formats/stress-dataset-1"

RUNS = {
    "default": lambda: sa.probe(["masked", "bow"], **DATA),
    "everything": lambda: sa.probe(
        "masked",
        layers="all",
        controls=True,
        preference=True,
        locate=True,
        surprisal="run/checkpoint-1",
        **ONE_TASK,
    ),
    "sweep": lambda: sa.probe(checkpoints="run", preference=True, seeds=2, **ONE_TASK),
    "prefer": lambda: sa.prefer("masked", checkpoints="run", split="test", **DATA),
    "stress": lambda: sa.stress.run(["nli", fooled_by_negation], data=STRESS_DATA),
}


def save_with_fixed_weights(model, folder):
    """They come from NumPy, so they do not depend on how transformers initialises a model."""
    for name, weight in model.named_parameters():
        rng = np.random.default_rng(zlib.crc32(f"{folder} {name}".encode()))
        is_scale = weight.ndim == 1 and name.endswith("weight")
        weight.data = torch.tensor(rng.normal(is_scale, 0.2, weight.shape), dtype=torch.float32)
    model.save_pretrained(folder)


def save_models():
    """Into the working directory, so that their names in the results are the same everywhere."""
    masked, _ = save_language_model("bert", "masked", max_position_embeddings=256)
    save_with_fixed_weights(masked, "masked")
    for folder in ("run/checkpoint-1", "run/checkpoint-2"):
        causal, _ = save_language_model("gpt2", folder, "AutoModelForCausalLM", n_positions=256)
        save_with_fixed_weights(causal, folder)
    classifier = AutoModelForSequenceClassification.from_pretrained(save_classifier("nli"))
    save_with_fixed_weights(classifier, "nli")


def record(target):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        save_models()
        for kind, run in RUNS.items():
            folder = run()
            (target / kind).mkdir(parents=True)
            shutil.copy(folder / "predictions.parquet", target / kind)
            rows = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
            lines = (json.dumps(list(row.values())) + "\n" for row in rows)
            (target / kind / "rows.jsonl").write_text("".join(lines))
            shutil.rmtree(folder)


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
