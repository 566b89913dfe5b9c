"""The benchmarks and studies use private modules, so a change to the package can break them."""

import os
import re
import runpy
import sys

import numpy as np
import pytest
from pretend_gpu import pretend_gpus
from stress_support import write_jsonl
from support import ROOT, SENTENCES, manifest, stored_rows

from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.anomalies.own_rules import resolve_anomalies
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.families import FAMILIES
from syntactic_anomalies.pairs.building.outcomes import Rules

FILES = {
    path.name: path for name in ("benchmarks", "studies") for path in (ROOT / name).glob("*.py")
}
SCRIPTS = sorted(name for name, path in FILES.items() if "__main__" in path.read_text())


@pytest.fixture
def load(monkeypatch):
    """Gives the names of a script, which imports from its own folder as when Python runs it."""

    def names(file):
        monkeypatch.syspath_prepend(FILES[file].parent)
        return runpy.run_path(str(FILES[file]))

    return names


@pytest.mark.parametrize("file", SCRIPTS)
def test_a_scripts_imports_resolve(file, load):
    assert callable(load(file)["main"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "last_line"),
    [
        (
            "encoding.py --data DATA --masked MODEL --causal CAUSAL --sentences 20 --pairs 8",
            "  ours: ",
        ),
        ("precision.py --data DATA --model MODEL", "mlp    agree_shift"),
        ("narrow_body.py --data DATA --models CAUSAL --pairs 8", "  float16 body, float16 head: "),
        ("probes.py --data DATA --model MODEL --seeds 1", "ratio: "),
        ("linear_probes.py --data DATA --model MODEL", "The same answer on"),
        ("swaps.py --models CAUSAL --items 4", "  Ours took "),
        ("memory.py --sentences 240", "{'config'"),
        ("beyond_the_model.py --tasks 3 --pairs 30", "90 pairs, scored by tokens: "),
        ("simulations.py --runs 10", "Noise, 80 tests"),
    ],
)
def test_a_benchmark_runs_to_its_end(
    command, last_line, dataset, tiny_model, monkeypatch, capsys, load
):
    places = {"DATA": str(dataset), "MODEL": tiny_model(), "CAUSAL": tiny_model("gpt2")}
    monkeypatch.setattr(sys, "argv", [places.get(word, word) for word in command.split()])
    monkeypatch.setattr("syntactic_anomalies.probes.mlp.MAX_EPOCHS", 2)
    # The scripts change these three for the rest of their process.
    monkeypatch.setenv("SYNTACTIC_ANOMALIES_CACHE", os.environ["SYNTACTIC_ANOMALIES_CACHE"])
    monkeypatch.setitem(FAMILIES, "stand-in", None)
    monkeypatch.setattr("huggingface_hub.utils.disable_progress_bars", lambda: None)
    load(sys.argv[0])["main"]()
    assert capsys.readouterr().out.splitlines()[-1].startswith(last_line)


def test_each_simulated_task_has_a_probe_of_its_own(load):
    script = load("simulations.py")
    tasks = [script["task"](name) for name in "ab"]
    spec = script["encoder"](np.random.default_rng(0), "noise", tasks)
    one, other = Study(StudyData(tasks), ProcessGroup.alone(), "logreg").detectors([spec])
    assert one.probe is not other.probe


def test_labelled_tokens_are_scored_as_words(tmp_path, monkeypatch, load):
    lines = [
        "Ann C",
        "&apos;s C",
        "dogs C",
        "does X",
        "n&apos;t C",
        "bark C",
        ". X",
        "",
        "It C",
        "is C",
    ]
    (tmp_path / "test.conll").write_text("\n".join(lines).replace(" ", "\t"))
    script = load("agreement_errors.py")
    assert next(script["read"](tmp_path / "test.conll")) == (
        "Ann's dogs doesn't bark.",
        [(11, 15), (23, 24)],
    )
    words = [(1, 0, 5, 0.1), (1, 11, 18, 0.9), (2, 3, 5, 0.8)]
    rows = [dict(zip(("record", "start", "end", "agree_shift"), w, strict=True)) for w in words]
    monkeypatch.setattr("syntactic_anomalies.locate", lambda *_: rows)
    ((_, metrics, hits),) = script["outcomes"]("results", tmp_path / "test.conll")
    assert [ratio.value for ratio in metrics.values()] == [0.5, 0.5, 0.5] and hits == [1]


def test_a_commands_peak_memory_leaves_out_its_callers(load):
    timed_process = load("measuring.py")["timed_process"]
    held = b"x" * 300_000_000
    _, peak, printed = timed_process(sys.executable, "-c", "print(len(b'x' * 100_000_000))")
    assert printed == "100000000\n"
    assert 0.1 < peak < 0.2 < len(held) / 1e9


@pytest.mark.slow
def test_the_gpu_benchmark_runs_and_notices_a_wrong_result(monkeypatch, capsys, load):
    sizes = "--pairs 150 --layers 1 --width 16 --vocabulary 200 --sample 20"
    monkeypatch.setattr(sys, "argv", ["gpu.py", *sizes.split()])
    monkeypatch.setattr("torch.cuda.get_device_name", lambda: "Pretend")
    monkeypatch.setattr("syntactic_anomalies.probes.mlp.MAX_EPOCHS", 2)
    monkeypatch.setattr("syntactic_anomalies.probes.logreg_stack._GRADIENT_TOLERANCE", 1e9)
    monkeypatch.setenv("SYNTACTIC_ANOMALIES_CACHE", "The benchmark sets its own.")
    monkeypatch.setattr("plain_mlp.fit", lambda *_: None)  # A pretend GPU has no autograd.
    main = load("gpu.py")["main"]
    with pretend_gpus(), pytest.raises(SystemExit, match=r"^1 of the results"):
        main()
    printed = capsys.readouterr().out
    assert printed.count(", plain ") == 4 and printed.count(", within ") == 4
    assert re.search("logreg's answers: .*, OVER", printed)


@pytest.mark.slow
def test_the_training_script_trains_without_the_probed_sentences(dataset, tmp_path):
    records = [{"premise": f"{text} So it goes.", "hypothesis": text[9:]} for text in SENTENCES]
    write_jsonl(corpus := tmp_path / "train.jsonl", records)
    script = runpy.run_path(str(ROOT / "trainer/train_small_lm.py"))
    probed = stored_rows(dataset)["verb_ob", "test"][0]["sentence"]
    texts = script["training_text"](str(corpus), str(dataset))
    assert probed[9:] in texts and not any(probed in text for text in texts)
    sizes = {"steps": 2, "every": 2, "layers": 1, "width": 16, "vocabulary": 300}
    script["main"](str(corpus), str(dataset), str(tmp_path / "lm"), **sizes)
    history = manifest(tmp_path / "lm/checkpoint-2", "trainer_state.json")["log_history"]
    assert [entry["step"] for entry in history if "eval_verb_ob_preference" in entry] == [0, 1, 2]


TREE = """# text = My old dog saw a man with a hat.
1 My _ PRON PRP$ _ 3 nmod:poss
2 old _ {old} _ 3 {relation}
3 dog _ NOUN NN _ 4 nsubj
4 saw _ VERB VBD _ 0 root
5 a _ DET DT _ 6 det
6 man _ NOUN NN _ 4 obj
7 with _ ADP IN _ 9 case
8 a _ DET DT _ 9 det
9 hat _ NOUN NN _ {owner} nmod
10 . _ PUNCT . _ 4 punct
"""


def test_an_edit_is_sound_only_where_the_tree_has_its_sites(tmp_path, load):
    script = load("edit_quality.py")

    def verdicts(**gold):
        comment, _, words = TREE.format(**gold).partition("\n")
        (tmp_path / "a.conllu").write_text(f"{comment}\n{words.replace(' ', chr(9))}")
        trees = list(script["read_treebank"](tmp_path / "a.conllu"))
        judged = script["judged"](trees, Rules(resolve_anomalies(["mod_noun", "verb_ob"])))
        return {pair.perturbed: sound for _, pair, sound in judged}

    edits = ["My dog old saw a man with a hat.", "My old dog a man saw with a hat."]
    assert verdicts(old="ADJ JJ", relation="amod", owner=4) == dict.fromkeys(edits, True)
    assert verdicts(old="DET DT", relation="det", owner=6) == dict.fromkeys(edits, False)
