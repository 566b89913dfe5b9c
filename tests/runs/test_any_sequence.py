"""After any runs, failures, appends and changes, a run gives a fresh run's figures or refuses.

And no figure that was ever finished is gone.
"""

import json
import random
import shutil
from pathlib import Path

import datasets
import pandas as pd
import peft
import pytest
import torch
import transformers
from architectures import save_language_model
from safetensors.torch import load_file, save_file
from support import ROOT, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.core import code
from syntactic_anomalies.models.cache.outputs import StoredOutputs
from syntactic_anomalies.models.encoders.transformer import TransformerEncoder
from syntactic_anomalies.results import log
from syntactic_anomalies.runs.prefer import PreferenceTask
from syntactic_anomalies.runs.probing.task import ProbeTask
from syntactic_anomalies.runs.stress import StressTask
from syntactic_anomalies.scoring.nli import LABELS

pytestmark = pytest.mark.usefixtures("no_report", "quick_collections", "empty_cache")

TASKS = {"probe": ProbeTask, "prefer": PreferenceTask, "stress": StressTask, "sweep": ProbeTask}
CHANGES = ["weights", "head", "adapter", "tokenizer", "data", "option", "code"]
# The second is an adapter on the first.
MODELS = ["run/checkpoint-1", "run/checkpoint-2", "run/checkpoint-3"]
EXTRACT, MEASUREMENT = StoredOutputs._extract, log._measurement


def edit_json(path, change):
    content = json.loads(Path(path).read_text())
    change(content)
    Path(path).write_text(json.dumps(content))


class World:
    """Three models, their data, an option and our code. Any of them can change."""

    def __init__(self, kind, dataset, monkeypatch, rng):
        self.kind, self.patch, self.rng = kind, monkeypatch, rng
        self.versions = dict.fromkeys(("data", "option", "code"), 0)
        pairs = datasets.load_dataset(str(dataset), "verb_ob")
        self.pairs = datasets.DatasetDict(pairs, train=pairs["train"].select(range(40)))
        self.finished = set()
        # A vector rounds with the rest of its batch, which could swap two logits in an AUC.
        monkeypatch.setattr(
            TransformerEncoder, "plan", lambda _, lengths, __: [[n] for n in range(len(lengths))]
        )
        auto, settings = "AutoModelForCausalLM", {"tie_word_embeddings": False}
        if kind == "stress":
            auto, settings = (
                "AutoModelForSequenceClassification",
                {"id2label": dict(enumerate(LABELS))},
            )
        for folder in (MODELS[0], MODELS[2]):
            save_language_model("gpt2", folder, auto, n_positions=256, n_layer=1, **settings)
        self.redraw(MODELS[2], "")
        base = getattr(transformers, auto).from_pretrained(MODELS[0])
        config = peft.LoraConfig(init_lora_weights=False, fan_in_fan_out=True)
        peft.get_peft_model(base, config).save_pretrained(MODELS[1])

    def redraw(self, folder, *starts):
        weights = load_file(path := Path(folder, "model.safetensors"))
        torch.manual_seed(self.rng.randrange(10**6))
        drawn = {n: torch.randn_like(w) / 4 for n, w in weights.items() if n.startswith(starts)}
        save_file(weights | drawn, path)

    def change(self, what):
        folder = self.rng.choice([MODELS[0], MODELS[2]])
        if what == "weights":
            self.redraw(folder, "transformer.h")
        elif what == "head":
            self.redraw(folder, "lm_head", "score")
        elif what == "adapter":
            alpha = self.rng.uniform(20, 80)
            edit_json(f"{MODELS[1]}/adapter_config.json", lambda c: c.update(lora_alpha=alpha))
        elif what == "tokenizer":
            rule = {"pattern": {"String": "e"}, "content": self.rng.choice("abcdfghijk")}
            rule["type"] = "Replace"
            edit_json(f"{folder}/tokenizer.json", lambda t: t.update(normalizer=rule))
        else:
            self.versions[what] += 1
        if what == "code":
            self.upgrade(self.versions["code"])

    def upgrade(self, version):
        """Both the models' numbers and the figures made from them are then others."""

        def extract(stored, batch):
            keys, outputs = EXTRACT(stored, batch)
            return keys, [rows * (-1) ** version + version for rows in outputs]

        self.patch.setitem(code._FILES, "models/loaded.py", str(version))
        self.patch.setattr(StoredOutputs, "_extract", extract)
        self.patch.setattr(log, "_measurement", lambda *a: MEASUREMENT(*a) | {"n": a[-1] + version})

    def run(self, models, out, append=False):
        data, option = self.versions["data"] % 2, self.versions["option"] % 2
        if self.kind == "stress":
            suite = ROOT / "tests/formats/stress-dataset-1"
            rows = pd.read_parquet(next(suite.glob("original/*.parquet")))[data:]
            rows.assign(label=[LABELS[n] for n in rows.label]).to_csv("original.csv", index=False)
            return sa.stress.run(
                models, data="original.csv", max_rows=20 + option, out=out, append=append
            )
        pairs = self.pairs.map(lambda row: {"sentence": row["sentence"] + "!" * data})
        if self.kind == "prefer":
            split = ["test", "validation"][option]
            return sa.prefer(models, data=pairs, split=split, out=out, append=append)
        options = {"probe": "logreg", "preference": True, "dtype": "float32", "layers": [option]}
        options |= {"checkpoints": "run"} if self.kind == "sweep" else {"encoder": models}
        return sa.probe(data=pairs, analysis="comparison", out=out, append=append, **options)

    def attempt(self, models, append, fails_at):
        measure, calls = TASKS[self.kind].measure, []

        def failing(task, model):
            calls.append(model.name)
            if len(calls) == fails_at:
                raise KeyboardInterrupt
            return measure(task, model)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(TASKS[self.kind], "measure", failing)
            try:
                return self.run(models, "out", append)
            except KeyboardInterrupt:
                return None
            except sa.InputError as error:
                assert append and ("Cannot append" in str(error) or "has changed" in str(error))
                return None

    def check_fresh(self, out, named):
        models = list(manifest(out)["encoders"])
        assert set(named) <= set(models)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SYNTACTIC_ANOMALIES_CACHE", "fresh/cache")
            fresh = self.run(models, "fresh/out")
        assert result_rows(out) == result_rows(fresh)
        ours, theirs = (pd.read_parquet(f / "predictions.parquet") for f in (out, fresh))
        # The cache holds numbers from other batches, which round differently.
        pd.testing.assert_frame_equal(ours, theirs, atol=1e-3)
        shutil.rmtree("fresh")

    def check_nothing_is_gone(self):
        files = Path().glob("out*/results.jsonl")
        held = {line for file in files for line in file.read_text().splitlines()}
        assert self.finished <= held
        self.finished = held


@pytest.mark.slow
@pytest.mark.parametrize("kind", TASKS)
@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_gives_fresh_figures_and_loses_none(
    kind, seed, dataset, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    rng = random.Random(f"{kind} {seed}")
    world = World(kind, dataset, monkeypatch, rng)
    world.run(MODELS, "out")
    world.check_nothing_is_gone()
    for change in rng.sample(CHANGES, len(CHANGES)):
        world.change(change)
        # Some runs that may fail or be refused, and then one that must finish.
        runs = [
            (rng.sample(MODELS, rng.randint(1, 3)), rng.random() < 0.6, rng.choice([0, 2, 3]))
            for _ in range(rng.randint(0, 1 + seed))
        ]
        for models, append, fails_at in [*runs, (MODELS, False, 0)]:
            if out := world.attempt(models, append, fails_at):
                world.check_fresh(out, models)
            world.check_nothing_is_gone()
        assert out
