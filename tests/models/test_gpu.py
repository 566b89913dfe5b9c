"""The GPU path, on pretend GPUs."""

import numpy as np
import pytest
import torch
import transformers
from accelerate.commands.launch import launch_command_parser
from accelerate.utils import prepare_simple_launcher_cmd_env
from architectures import save_architecture
from pretend_gpu import pretend_gpus
from support import manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.probes import fitting
from syntactic_anomalies.probes.probe import Examples, Job

TEXTS = ["a man is here .", "the house is big ."]
pytestmark = pytest.mark.usefixtures("quick_collections")
EXACT = {"dtype": "float32", "cache": False}


def saved(architecture, folder, **settings):
    """The bytes that its weights take."""
    model = save_architecture(architecture, folder, num_hidden_layers=8, **settings)
    return sum(weight.nbytes for weight in model.parameters())


def test_the_pretend_gpu_has_a_gpus_rules():
    with pretend_gpus(100, 100) as gpus:
        first, second = torch.ones(10, device="cuda"), torch.ones(10).to(1)
        for other in (second, torch.ones(10)):
            with pytest.raises(RuntimeError, match="tensors on"):
                first + other
        with pytest.raises(TypeError, match="NumPy"):
            first.numpy()
        with pytest.raises(torch.OutOfMemoryError):
            first.repeat(2)
        assert second.to(first).cpu().numpy().sum() == 10
        del second
        assert dict(gpus.used) == {0: 40, 1: 0}


def test_a_run_and_its_scores_are_the_cpus(tiny_model, dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.probes.mlp.MAX_EPOCHS", 2)
    options = {"config": "verb_ob", "analysis": "random_weights", "data": dataset}
    with pretend_gpus() as gpus:
        out = sa.probe(tiny_model(), out=tmp_path / "out", **options)
        before = gpus.operations[0]
        (found,) = sa.score(out, TEXTS[:1])
    assert gpus.operations[0] > before > 0
    assert manifest(out)["device"] == "cuda" and manifest(out)["settings"]["dtype"] == "bfloat16"
    assert result_rows(out, analysis="random_weights")
    assert found["verb_ob"] == pytest.approx(sa.score(out, TEXTS[:1])[0]["verb_ob"], abs=0.02)


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_a_batch_that_does_not_fit_is_halved(tiny_model, kind):
    texts = [f"{'the ' * n}man {'a ' * (40 - n)}" for n in range(16)]
    with pretend_gpus(kind=kind) as roomy:
        sa.encode(texts, tiny_model(), **EXACT)
    with pretend_gpus(0.6 * roomy.peak[0], kind=kind) as tight:
        found = sa.encode(texts, tiny_model(), **EXACT)
    assert tight.times_full and not roomy.times_full
    np.testing.assert_allclose(found, sa.encode(texts, tiny_model(), **EXACT), atol=1e-5)


def test_a_stack_of_probes_that_does_not_fit_is_halved(monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.probes.mlp.MAX_EPOCHS", 2)
    vectors = np.random.default_rng(0).normal(size=(40, 8)).astype(np.float32)
    examples = Examples(vectors, (vectors[:, 0] > 0).astype(np.int64))
    jobs = [Job(lambda: (examples, examples), (40, 40, 8), seed) for seed in range(4)]

    def fit(*memory):
        with pretend_gpus(*memory) as gpus:
            probes = fitting.fit_probes(jobs, "mlp", ProcessGroup.alone(), torch.float32)
        return gpus, [probe.probabilities(vectors) for probe in probes]

    roomy, expected = fit()
    tight, found = fit(0.7 * roomy.peak[0])
    assert tight.times_full
    np.testing.assert_allclose(found, expected, atol=1e-5)
    with pytest.raises(sa.InputError, match="down to a single row or probe"):
        fit(1000)


@pytest.mark.parametrize(
    ("architecture", "shares", "layer"),
    [("bert", (0.9, 0.9), 7), ("llama", (0.7,), None), ("rwkv", (0.7,), None)],
)
def test_a_model_too_big_for_one_gpu_is_spread(tmp_path, architecture, shares, layer):
    size = saved(architecture, tmp_path, intermediate_size=256)
    with pretend_gpus(*(share * size for share in shares)) as gpus:
        found = sa.encode(TEXTS, tmp_path, layer=layer, **EXACT)
    assert len(gpus.operations) == len(shares)
    np.testing.assert_allclose(found, sa.encode(TEXTS, tmp_path, layer=layer, **EXACT), atol=1e-5)


def test_a_sentence_transformer_is_spread_too(tmp_path):
    from sentence_transformers import SentenceTransformer

    size = saved("bert", tmp_path / "plain", intermediate_size=256)
    model = SentenceTransformer(str(tmp_path / "plain"))
    model.save(str(tmp_path / "own"), create_model_card=False)
    with pretend_gpus(0.6 * size, 0.6 * size) as gpus:
        found = sa.encode(TEXTS, tmp_path / "own", **EXACT)
    assert len(gpus.operations) == 2
    np.testing.assert_allclose(found, model.encode(TEXTS), atol=1e-5)


def test_a_spread_model_that_gives_other_numbers_is_refused(tmp_path, monkeypatch):
    def damaging(network, device_map, **options):
        network.encoder.layer = network.encoder.layer[:1]
        network.to("cuda")

    size = saved("bert", tmp_path, intermediate_size=256)
    monkeypatch.setattr("accelerate.dispatch_model", damaging)
    with pretend_gpus(0.9 * size), pytest.raises(sa.InputError, match="when it is spread out"):
        sa.encode(TEXTS, tmp_path, **EXACT)


def test_a_stress_run_on_a_spread_model_is_the_cpus(tmp_path):
    labels = dict(enumerate(["entailment", "neutral", "contradiction"]))
    kind = "AutoModelForSequenceClassification"
    size = saved("bert", tmp_path / "nli", kind=kind, id2label=labels, intermediate_size=1024)
    data = sa.stress.build(config="negation", out=tmp_path / "data")
    options = {"data": data, "max_rows": 2}
    with pretend_gpus(0.9 * size, 0.9 * size) as gpus:
        found = sa.stress.run(tmp_path / "nli", out=tmp_path / "gpu", **options)
    expected = sa.stress.run(tmp_path / "nli", out=tmp_path / "cpu", **options)
    assert len(gpus.operations) == 2
    name = "predictions.parquet"
    assert (found / name).read_bytes() == (expected / name).read_bytes()


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_with_no_room_at_all_the_remedies_work(tiny_model, monkeypatch, kind):
    with pretend_gpus(1000, kind=kind), monkeypatch.context() as patch:
        with pytest.raises(sa.InputError, match=r"ACCELERATE_USE_CPU=true.*launch --cpu"):
            sa.encode(TEXTS, tiny_model(), **EXACT)
        patch.setenv("ACCELERATE_USE_CPU", "true")
        assert len(sa.encode(TEXTS, tiny_model(), **EXACT)) == 2
        for flags, device in [([], kind), (["--cpu"], "cpu")]:
            flags += ["--mixed_precision", "no", "--dynamo_backend", "no", "--num_machines", "1"]
            asked = launch_command_parser().parse_args([*flags, "--num_processes", "1", "run.py"])
            asked.use_cpu = False
            _, variables = prepare_simple_launcher_cmd_env(asked)
            patch.setenv("ACCELERATE_USE_CPU", variables["ACCELERATE_USE_CPU"])
            assert ProcessGroup.alone().device.type == device


def test_cudnn_does_not_round_to_tf32(tiny_model, tmp_path, monkeypatch):
    lstm = torch.nn.LSTM(2, 3, bidirectional=True)
    torch.save(
        {f"enc_lstm.{k}": v for k, v in lstm.state_dict().items()}, tmp_path / "infersent1.pkl"
    )
    (tmp_path / "words.txt").write_text("<s> 1 2\n</s> 2 1\nman 0 1\nhouse 1 0\n")
    seen = []
    for network in (torch.nn.LSTM, transformers.BertModel):

        def recording(self, *args, forward=network.__call__, **kwargs):
            seen.append((type(self), torch.backends.cudnn.allow_tf32))
            return forward(self, *args, **kwargs)

        monkeypatch.setattr(network, "__call__", recording)
    with pretend_gpus():
        sa.encode(TEXTS, f"infersent:{tmp_path}/infersent1.pkl,{tmp_path}/words.txt", **EXACT)
        sa.encode(TEXTS, tiny_model(), **EXACT)
    assert set(seen) == {(torch.nn.LSTM, False), (transformers.BertModel, False)}
    assert torch.backends.cudnn.allow_tf32
