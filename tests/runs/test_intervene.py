"""`intervene` from its data to its results, on tiny models and on a real one."""

import shutil
import string
from unittest.mock import Mock

import numpy as np
import pandas as pd
import plain_scores
import plain_swaps
import pytest
import torch
from architectures import DEPTH, save_language_model
from own_models import save_own_model
from pretend_gpu import pretend_gpus
from support import SENTENCES, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.erasure import _later_margin
from syntactic_anomalies.models.likelihood.scores import TokenScores
from syntactic_anomalies.probes import das
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.storage import read_results

pytestmark = pytest.mark.usefixtures("no_report", "one_thread")


def items(count=30, **columns):
    """Each has words of its own, so that none is another's near-duplicate."""
    rng = np.random.default_rng(0)
    words = [["".join(rng.choice(list("abcdefghijklmn"), 3)) for _ in "abc"] for _ in range(count)]
    return [
        {
            "base": f"{noun} {one} {other}",
            "source": f"{noun}s {one} {other}",
            "base_answer": "yes",
            "source_answer": "no",
        }
        | columns
        for noun, one, other in words
    ]


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causal")
    return str(folder), *save_language_model("llama", folder, "AutoModelForCausalLM")


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masked")
    return str(folder), *save_language_model("bert", folder, max_position_embeddings=256)


def predictions(folder):
    return pd.read_parquet(folder / "predictions.parquet")


def value(folder, **fields):
    (row,) = result_rows(folder, **fields)
    return row["value"]


def test_the_map_and_its_summary_follow_from_plain_hooks(causal, tmp_path, cli):
    folder, network, tokenizer = causal
    pd.DataFrame(items(note="mine")).to_csv(file := tmp_path / "mine.csv", index=False)
    code, _, error = cli(
        "intervene", "--model", folder, "--data", file, "--out", out := tmp_path / "o"
    )
    assert code == 0, error
    rows = predictions(out)
    tested = rows[rows["probe"].isna()]
    assert len(tested) == 24 and tested["as_given"].sum() == 12
    assert tested["note"].eq("mine").equals(tested["base_answer"].eq(" yes"))

    def log_odds(row, source):
        ids = [[0, *tokenizer(t, add_special_tokens=False).input_ids] for t in (row.base, source)]
        cues = [len(tokenizer.tokenize(text.split()[0])) for text in (row.base, source)]
        found = plain_swaps.swapped_log_probs(network, *ids, 2, cues)[-1]
        own, other = tokenizer.convert_tokens_to_ids([row.base_answer[1:], row.source_answer[1:]])
        return float(found[own] - found[other])

    before = np.array([log_odds(row, row.base) for row in tested.itertuples()])
    after = np.array([log_odds(row, row.source) for row in tested.itertuples()])
    state = {"probe": "state", "metric": "log_odds_ratio"}
    assert value(out, layer=2, subset="cue", **state) == pytest.approx(
        (before - after).mean(), abs=1e-4
    )
    assert value(out, metric="accuracy") == (before > 0).mean()
    whole = value(out, probe="text")
    assert value(out, layer=DEPTH, subset="before_answer", **state) == pytest.approx(
        whole, abs=1e-4
    )
    assert value(out, layer=DEPTH, subset="cue", **state) == 0

    summaries = result_rows(out, metric="log_odds_ratio", layer=None, subset="all")
    assert [row["probe"] for row in summaries] == ["state", "mean", "probe", "random"]
    chosen = manifest(out)["encoders"][folder]["chosen_positions"]["mine"]
    for row in summaries:
        own = {"probe": row["probe"], "metric": "log_odds_ratio"}
        cells = [
            value(out, layer=int(n), subset=at, **own) for n, at in chosen[row["probe"]].items()
        ]
        assert row["ci_low"] < row["value"] == pytest.approx(np.mean(cells))
    gain = value(out, probe="state", versus="random", metric="log_odds_ratio_change")
    assert gain == pytest.approx(summaries[0]["value"] - summaries[-1]["value"])


def test_test_items_choose_no_direction_and_no_position(causal, tmp_path):
    rows = [
        row | {"split": ("train", "dev", "test")[n % 3]}
        for n, row in enumerate(items(base_type="a"))
    ]
    rows = [row | {"source_type": "b"} for row in rows]
    rows, others = (
        [
            row | {"base_answer": a, "source_answer": b} if row["split"] == "test" else row
            for row in rows
        ]
        for a, b in ("pq", "qp")
    )
    one, other = (
        sa.intervene(causal[0], data=data, out=tmp_path / name)
        for name, data in (("one", rows), ("other", others))
    )
    for name in ("state", "mean", "probe"):
        summary = {"probe": name, "metric": "log_odds_ratio", "subset": "all"}
        assert 0 != value(one, **summary) == pytest.approx(-value(other, **summary), abs=1e-5)


def test_das_gets_its_control_in_a_masked_model(masked, tmp_path, monkeypatch):
    monkeypatch.setattr(das, "_STEPS", 12)
    rows = [
        row | {"base": row["base"] + " ___ a.", "source": row["source"] + " ___ a."}
        for row in items()
    ]
    out = sa.intervene(masked[0], data=rows, direction="das", layers=[1, -1], out=tmp_path / "o")
    cells = [row for row in result_rows(out, metric="log_odds_ratio") if row["layer"]]
    assert {row["probe"] for row in cells} == {"das", "das_control", "random"}
    assert {row["layer"] for row in cells} == {1, DEPTH}
    assert {row["subset"] for row in cells} == {"cue", "after_cue", "before_answer", "answer"}
    assert len(result_rows(out, probe="das", metric="p_value")) == 3
    ((one, other),) = manifest(out)["encoders"][masked[0]]["control_answers"].values()
    assert len({one, other, "yes", "no"}) == 4


@pytest.mark.parametrize("kind", ["causal", "masked"])
@pytest.mark.slow
def test_a_gpu_gives_the_figures_of_the_cpu(kind, request, planted_pairs, tmp_path, monkeypatch):
    monkeypatch.setattr(das, "_STEPS", 11)
    monkeypatch.setattr("torch.accelerator.current_stream", lambda: Mock(is_capturing=bool))
    model = request.getfixturevalue(kind)[0]
    options = {"data": [planted_pairs, pd.DataFrame(items(10))], "config": ["task", "one"]}
    options |= {"direction": ["probe", "das"], "erase": kind == "causal", "layers": 2}
    if kind == "masked":
        options |= {"data": items(10), "config": None}
    with pretend_gpus() as gpus:
        there = sa.intervene(model, out=tmp_path / "gpu", **options)
    here = sa.intervene(model, out=tmp_path / "cpu", **options)
    assert gpus.operations[0] and manifest(there)["identity"]["device"] == "cuda"
    pd.testing.assert_frame_equal(predictions(there), predictions(here), atol=2e-2)


@pytest.mark.parametrize("kind", ["EntryForCausalLM", "EntryForMaskedLM"])
def test_a_model_with_its_own_code(kind, tmp_path):
    save_own_model(tmp_path / "own", kind)
    texts = [" ".join(text.split()[1:5]) for text in SENTENCES[:12]]
    rows = [[f"A {text} ___", f"The {text} ___", "the", "a"] for text in texts]
    data = pd.DataFrame(rows, columns=["base", "source", "base_answer", "source_answer"])
    out = sa.intervene(tmp_path / "own", data=data, trust_remote_code=True, out=tmp_path / "o")
    *_, last = result_rows(out, probe="state", metric="log_odds_ratio")
    assert 0 != last["value"] == pytest.approx(value(out, probe="text"), abs=1e-5)


def test_a_cue_that_ends_the_text_is_a_place_that_reaches_the_answer(causal, tmp_path):
    for rest, reaches in (("", True), (" far", False)):
        rows = [
            r | {role: r[role].split()[0] + rest for role in ("base", "source")} for r in items()
        ]
        run = read_results(sa.intervene(causal[0], data=rows, min_distance=1, out=tmp_path / "o"))
        (swaps,) = Studies.of(compared_and_judged([run])).interventions[0].swaps
        assert swaps.can_reach_answer(DEPTH, "cue") == reaches


def test_items_without_classes_swap_whole_states_and_refuse_the_rest(causal, tmp_path):
    rows = [
        row | {"base_answer": letter, "source_answer": letter.upper()}
        for row, letter in zip(items(), string.ascii_lowercase, strict=False)
    ]
    with pytest.raises(sa.InputError, match="base_type"):
        sa.intervene(causal[0], data=rows, direction="mean", out=tmp_path / "o")
    out = sa.intervene(causal[0], data=rows, out=tmp_path / "o")
    assert {row["probe"] for row in result_rows(out)} == {None, "text", "state", "random"}
    assert any("Only whole states" in note for note in manifest(out)["notes"])


def test_what_a_model_cannot_judge_is_left_out_and_counted(causal, tmp_path):
    rows = items()
    rows[0] |= {"base": "x " * 70 + rows[0]["base"], "source": "x " * 70 + rows[0]["source"]}
    rows[1] |= {"base_answer": "é"}
    notes = manifest(sa.intervene(causal[0], data=rows, out=tmp_path / "o"))["notes"]
    for cause in ("reach past its token limit", "have an answer that its tokenizer does not know"):
        assert any(f"1 of 30 items, which {cause}" in note for note in notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": 0}, "blocks run from 1 to 3"),
        ({"direction": "pca"}, "state"),
        ({"erase": True}, "--erase needs a dataset of pairs"),
        ({"model": len}, "is a function"),
    ],
)
def test_what_is_refused(causal, tmp_path, options, message):
    with pytest.raises(sa.InputError, match=message):
        sa.intervene(**{"model": causal[0], "data": items(), "out": tmp_path / "o"} | options)


def test_checkpoints_have_steps_and_a_finished_run_is_reused(causal, tmp_path, cli):
    for step in (1, 2):
        shutil.copytree(causal[0], tmp_path / f"run/checkpoint-{step}")
    pd.DataFrame(items()).to_json(file := tmp_path / "a.jsonl", orient="records", lines=True)
    options = ["--checkpoints", tmp_path / "run", "--data", file, "--layers", "1,2"]
    out = tmp_path / "o"
    assert cli("intervene", *options, "--out", out)[0] == 0
    first = result_rows(out)
    assert [row["step"] for row in result_rows(out, metric="accuracy")] == [1, 2]
    code, _, error = cli(*manifest(out)["command"][1:])
    assert (code, result_rows(out)) == (0, first) and "Swapping" not in error


@pytest.fixture(scope="module")
def planted_pairs(tmp_path_factory):
    """A letter gives the anomaly away in each task, so that a probe reads it from any model."""
    rows = [
        {
            "good": f"{row['base']} {row['base']}",
            "bad": f"{mark * 6} {row['base']} {mark * 3}",
            "task": task,
        }
        for task, mark, own in (("one", "x", items(300)[:150]), ("other", "z", items(300)[150:]))
        for row in own
    ]
    folder = tmp_path_factory.mktemp("pairs")
    pd.DataFrame(rows).to_csv(folder / "pairs.csv", index=False)
    return sa.import_pairs(folder / "pairs.csv", out=folder / "data")


def test_erasure_takes_away_what_a_fresh_probe_reads(causal, planted_pairs, tmp_path):
    folder, network, tokenizer = causal
    out = sa.intervene(folder, data=planted_pairs, erase=True, out=tmp_path / "o")
    probed = {"metric": "probe_accuracy", "layer": 2}
    before, after = (
        [r["value"] for r in result_rows(out, subset=s, **probed)] for s in ("before", "after")
    )
    assert min(before) > 0.9 and np.mean(after) < 0.75

    rows = predictions(out)
    own = rows[rows["test"] == "other"]
    plain = own[own["probe"].isna()]
    ids = [[0, *tokenizer(text, add_special_tokens=False).input_ids] for text in plain["sentence"]]
    np.testing.assert_allclose(
        plain["log_prob"], [sum(plain_scores.causal(network, each)) for each in ids], atol=1e-3
    )

    def margin(part):
        return -part.groupby("label")["log_prob"].mean().diff().iloc[-1]

    erased, shuffled = (
        own[(own["probe"] == "leace") & (own["train"] == "one")],
        own[own["probe"] == "shuffled"],
    )
    assert set(shuffled["seed"]) == {0, 1, 2}
    cell = {"probe": "leace", "train": "one", "test": "other", "subset": "all"}
    for versus, rival in (("unedited", plain), ("shuffled", shuffled)):
        found = value(out, versus=versus, metric="margin_change", **cell)
        assert 0 != found == pytest.approx(margin(erased) - margin(rival), abs=1e-6)
    damage = (
        erased[erased["label"] == 0]["log_prob"].mean()
        - plain[plain["label"] == 0]["log_prob"].mean()
    )
    assert value(out, versus="unedited", metric="log_prob_change", **cell) == pytest.approx(damage)
    assert (
        len(result_rows(out, probe="leace", versus="unedited", metric="pair_accuracy_change")) == 4
    )


@pytest.mark.slow
def test_a_callers_masked_model_is_erased_as_its_folder_is(masked, planted_pairs, tmp_path):
    folder, network, tokenizer = masked
    weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    options = {"data": planted_pairs, "config": "one", "erase": True, "layers": "last"}
    ours = sa.intervene(folder, out=tmp_path / "a", **options)
    theirs = sa.intervene(network, tokenizer=tokenizer, out=tmp_path / "b", **options)
    np.testing.assert_allclose(*(predictions(out)["log_prob"] for out in (ours, theirs)), atol=1e-2)
    assert not result_rows(ours, subset="later_words")
    assert all(torch.equal(tensor, weights[name]) for name, tensor in network.state_dict().items())


def test_the_later_words_start_after_the_first_that_differs():
    normal = TokenScores(
        "It runs far.", [(0, 2), (2, 6), (6, 7), (7, 11), (11, 12)], -(2.0 ** np.arange(5))
    )
    perturbed = TokenScores(
        "It run far.", [(0, 2), (2, 6), (6, 10), (10, 11)], -np.array([1.0, 7, 30, 50])
    )
    assert _later_margin(normal, perturbed, differ_in_context=False) == 80 - 24
    assert _later_margin(normal, perturbed, differ_in_context=True) == 88 - 31


@pytest.mark.slow
def test_pythia_carries_a_subjects_number_from_the_subject_to_the_verb(tmp_path):
    nouns = [
        "key",
        "letter",
        "teacher",
        "report",
        "window",
        "farmer",
        "picture",
        "road",
        "doctor",
        "plan",
        "river",
        "song",
    ]
    places = ["near the bridge", "behind this house", "from our town", "on a hill", "in that film"]
    rows = [
        {"base": f"The {noun} {place}", "source": f"The {noun}s {place}"}
        | {"base_answer": "is", "source_answer": "are"}
        for noun in nouns
        for place in places
    ]
    out = sa.intervene("EleutherAI/pythia-70m", data=rows, layers="1,6", out=tmp_path / "o")

    def cell(probe, layer, position):
        return value(out, probe=probe, layer=layer, subset=position, metric="log_odds_ratio")

    assert min(cell(name, 1, "cue") for name in ("state", "mean", "probe")) > 3
    assert cell("state", 6, "before_answer") > 3
    assert max(abs(cell("random", 1, "cue")), abs(cell("state", 1, "before_answer"))) < 0.3
