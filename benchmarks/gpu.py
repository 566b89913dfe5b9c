"""The study and `prefer` on a GPU, beside plain baselines, and checked against the CPU.

It downloads nothing: the model has roberta-large's shape and random weights, and the pairs are
made up. A baseline runs on a sample, and its time is scaled up. The vectors take 37 GB of disk.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import plain_mlp
import torch
import transformers
from measuring import arguments, describe_machine, layer_specs, study_data, timed
from plain_model import plain_log_prob, plain_vectors
from random_study import made_up_pairs, save_random_model
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.models.compute.devices import resolve_dtype
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.families import load_encoder
from syntactic_anomalies.models.encoders.protocol import EncoderOptions
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.probes.logreg import INVERSE_PENALTIES, MAX_ITERATIONS

CPU = torch.device("cpu")
STUDY_SECONDS, PROBE_RATIO = 300, 10


def plain_logreg(train, validation, device):
    scaler, best = StandardScaler().fit(train[0]), (-1, None)
    for inverse_penalty in INVERSE_PENALTIES:
        model = LogisticRegression(C=inverse_penalty, max_iter=MAX_ITERATIONS)
        model.fit(scaler.transform(train[0]), train[1])
        accuracy = model.score(scaler.transform(validation[0]), validation[1])
        best = max(best, (accuracy, model), key=lambda found: found[0])
    return best[1]


def beside(what, seconds, plain, target=""):
    print(
        f"{what}: {seconds:,.1f} s, plain {plain:,.1f} s, {plain / seconds:.1f}x{target}",
        flush=True,
    )


def time_models(name, folder, data, device, sample):
    """Encoding and `prefer`. Returns the specs of every layer."""
    sentences = sorted({sentence for task in data.tasks for sentence in task.sentences})
    few = list(np.random.default_rng(0).choice(sentences, min(sample, len(sentences)), False))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForMaskedLM.from_pretrained(name, use_kernels=False)
    model.to(device)
    with torch.no_grad():
        plain_vectors(model, tokenizer, few[:32])  # The first call sets the device up.
        encoding, _ = timed(plain_vectors, model, tokenizer, few)
        some = few[: max(1, len(few) // 20)]
        scoring, _ = timed(lambda: [plain_log_prob(model, tokenizer, text) for text in some])
    seconds, specs = timed(layer_specs, name, data, device)
    beside(f"Encoding {len(sentences):,} sentences", seconds, encoding * len(sentences) / len(few))
    task = data.tasks[0]
    places = {"data": folder / "pairs", "out": folder / "preference"}
    seconds, _ = timed(sa.prefer, name, config=task.name, split="test", **places)
    beside(f"prefer on {len(task.test):,} sentences", seconds, scoring * len(task.test) / len(some))
    return specs


def time_probes(data, specs, device):
    task, spec = data.tasks[0], specs[len(specs) // 2]
    splits = [(spec.features(rows), rows.labels) for rows in (task.train, task.validation)]
    for kind, plain in (("mlp", plain_mlp.fit), ("logreg", plain_logreg)):
        study = Study(data, ProcessGroup(device), dtype=resolve_dtype("auto", device))
        seconds, fitted = timed(study.detectors, [replace(spec, probe=kind) for spec in specs])
        one, _ = timed(plain, *splits, device)
        target = f" (target {PROBE_RATIO}x)"
        beside(f"{len(fitted)} {kind} probes", seconds, one * len(fitted), target)


def differences(name, data, spec, device):
    """How far each result lies from the CPU's, and the most that is allowed."""
    ref, task = ModelRef.of(name), data.tasks[0]
    sentences = task.test.sentences[:8].tolist()

    def vectors(where, dtype):
        encoder = load_encoder(ref, EncoderOptions(where, dtype, "all"))
        return np.array([encoder.extract([sentence]) for sentence in sentences])

    def nats(where):
        with LoadedModel(ref, ProcessGroup(where), "float32", cache=False) as model:
            return np.array([score.nats for score in model.scorer.score(sentences)])

    def flagged(where, kind, source):
        study = Study(data, ProcessGroup(where), dtype=resolve_dtype("auto", where))
        (fitted,) = study.fit("the check", [(replace(spec, probe=kind), source)])
        return fitted.probabilities(task.test) > 0.5

    expected = vectors(CPU, "float32")
    for dtype, limit in (("float32", 1e-3), ("auto", 5e-2)):
        errors = np.linalg.norm(vectors(device, dtype) - expected, axis=-1)
        share = (errors / np.linalg.norm(expected, axis=-1)).max()
        yield f"Vectors with --dtype {dtype}, as a share of their length", share, limit
    yield "Log-probabilities, in nats", np.abs(nats(device) - nats(CPU)).max(), 0.01
    # A CPU would take minutes over all rows.
    source = task.sample_train(10_000, 0)
    ours, theirs = (flagged(where, "logreg", source) for where in (device, CPU))
    yield "Share of logreg's answers", np.mean(ours != theirs), 0.01
    # The two devices draw other random numbers, so only the accuracy can agree.
    ours, theirs = (flagged(where, "mlp", source) == task.test.labels for where in (device, CPU))
    noise = 3 * np.sqrt(np.mean(ours != theirs) / len(ours))
    yield "The MLP's accuracy", abs(ours.mean() - theirs.mean()), 0.02 + noise


def main():
    options = arguments(
        __doc__, pairs=44_500, layers=24, width=1024, vocabulary=50_265, sample=2000
    )
    device = describe_machine()
    if device.type != "cuda":
        sys.exit("This benchmark needs a CUDA GPU, and PyTorch finds none.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["SYNTACTIC_ANOMALIES_CACHE"] = str(folder / "cache")
        name = str(folder / "model")
        words = save_random_model(name, options.layers, options.width, options.vocabulary)
        data = study_data(made_up_pairs(folder / "pairs", words, options.pairs))

        places = {"data": folder / "pairs", "out": folder / "results"}
        seconds, _ = timed(sa.probe, name, layers="all", **places)
        print(f"The study, with MLPs: {seconds:,.1f} s (target {STUDY_SECONDS} s on an H100)")
        seconds, _ = timed(sa.probe, name, layers="all", probe="logreg", **places)
        print(f"Again with logreg, on the cached vectors: {seconds:,.1f} s", flush=True)
        sa.cache(clear=True)
        specs = time_models(name, folder, data, device, options.sample)
        time_probes(data, specs, device)

        print("Differences from the CPU")
        failures = 0
        for what, difference, limit in differences(name, data, specs[-1], device):
            is_within = difference <= limit
            failures += not is_within
            print(f"  {what}: {difference:.2g}, {'within' if is_within else 'OVER'} {limit:.2g}")
    if failures:
        sys.exit(f"{failures} of the results are too far from the CPU's.")


if __name__ == "__main__":
    main()
