"""A benchmark's own figure, and the table of models against phenomena."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from architectures import save_language_model
from stress_support import write_jsonl
from support import result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.results.benchmarks.catalogue import BENCHMARKS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Each paradigm with its phenomenon as BLiMP's files have it, and its number of pairs.
PARADIGMS = {
    "passive_1": ("argument_structure", 40),
    "animate_subject_trans": ("s-selection", 20),
    "wh_island": ("island_effects", 40),
}


def sentence(task, number, verb):
    rng = np.random.default_rng([len(task), number])
    words = ("".join(rng.choice(list("bcdfghklmnp"), 4)) for _ in range(4))
    return f"{' '.join(words).capitalize()} {verb} {task.split('_')[0]} {number}."


def right_on(**counts):
    """A model that is right on the first pairs of each task, which its first word names."""

    def score(text):
        *_, verb, task, number = text.rstrip(".").split()
        return -1.0 if (verb == "is") == (int(number) < counts[task]) else -2.0

    return lambda sentences: list(map(score, sentences))


MODELS = {
    "strong": right_on(passive=40, animate=10, wh=30, own=12),
    "weak": right_on(passive=10, animate=5, wh=28, own=12),
}


@pytest.fixture(scope="module")
def blimp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blimp")
    rows = [
        {
            "sentence_good": sentence(task, n, "is"),
            "sentence_bad": sentence(task, n, "are"),
            "field": "syntax" if n < 10 else "semantics",
            "linguistics_term": term,
            "UID": task,
            "pairID": str(n),
        }
        for task, (term, count) in PARADIGMS.items()
        for n in range(count)
    ]
    return sa.import_pairs(write_jsonl(folder / "all.jsonl", rows), out=folder / "blimp")


@pytest.fixture(scope="module")
def run(blimp):
    own = [(sentence("own", n, "is"), sentence("own", n, "are")) for n in range(16)]
    data = [blimp, {"mine": own}]
    return sa.prefer(MODELS, data=data, by="Field", out=blimp.parent / "run")


def phenomena(page):
    (file,) = page.parent.glob(f"{page.stem}_files/*-models-by-phenomenon.csv")
    rows = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    return {(row["benchmark"], row["phenomenon"]): row for row in rows}


def figures(folder, **fields):
    rows = result_rows(folder, encoder="strong", **fields)
    return {row["subset"]: pytest.approx(row["value"]) for row in rows}


def test_the_mean_counts_tasks_and_the_pooled_accuracy_counts_pairs(run):
    assert figures(run, metric="mean_pair_accuracy") == {
        "all": (1 + 0.5 + 0.75 + 0.75) / 4,
        "field=syntax": 1,
        "field=semantics": (1 + 0 + 20 / 30) / 3,
    }
    assert figures(run, metric="pooled_pair_accuracy") == {
        "all": 92 / 116,
        "field=syntax": 1,
        "field=semantics": 50 / 70,
    }
    kept = pq.read_table(run / "predictions.parquet")["pairID"].drop_null().to_pylist()
    assert len(kept) == 2 * 2 * 100


def test_blimp_has_the_papers_phenomena_and_peoples_agreement(run):
    assert figures(run, analysis="benchmark", test="BLiMP") == {
        "all": 0.75,
        "phenomenon=argument_structure": 0.75,
        "phenomenon=island_effects": 0.75,
    }
    table = phenomena(run / "report.html")
    assert list(table) == [
        ("BLiMP", "argument structure"),
        ("BLiMP", "island effects"),
        ("BLiMP", "overall"),
        ("pairs", "mine"),
    ]
    rows = list(table.values())
    assert [row["tasks"] for row in rows] == ["2 of 9", "1 of 8", "3 of 67", "1"]
    assert [float(row["weak"]) for row in rows] == pytest.approx([0.25, 0.7, 0.4, 0.75])
    assert [float(row["people"] or 0) for row in rows] == pytest.approx([0.91, 0.73, 0.85, 0])
    assert [row["clearly best"] for row in rows] == ["strong", "", "strong", ""]
    assert "An intransitive verb is made passive" in (run / "report.html").read_text()


def test_people_have_the_figures_of_the_papers_table():
    paradigms = BENCHMARKS["BLiMP"].paradigms.values()
    assert (len(paradigms), len({each.phenomenon for each in paradigms})) == (67, 12)
    assert np.mean([each.agreement for each in paradigms]) == pytest.approx(0.886, abs=5e-4)
    binding = [each.agreement for each in paradigms if each.phenomenon == "binding"]
    assert np.mean(binding) == pytest.approx(0.873, abs=5e-4)


@pytest.mark.slow
def test_runs_share_lines_only_if_they_have_the_same_pairs(blimp, run, tmp_path):
    model = {"third": right_on(passive=39, animate=10, wh=0)}
    same = sa.prefer(model, data=blimp, out=tmp_path / "same")
    fewer = sa.prefer(model, data=blimp, config="passive_1", out=tmp_path / "fewer")
    (file := tmp_path / "paper.csv").write_text("model,passive_1,wh_island\nLSTM,70,60\n")
    table = phenomena(sa.report([run, same, fewer], published=file, out=tmp_path / "all.html"))
    assert [row["LSTM (published)"] for row in table.values()] == ["", "0.6", "", "", "0.7"]
    shared = table["BLiMP (run)", "argument structure"]
    assert (float(shared["third (same)"]), shared["third (fewer)"]) == (pytest.approx(0.7375), "")
    assert shared["clearly best"] == ""  # The runner-up is too close.
    assert table["BLiMP (fewer)", "argument structure"]["strong"] == ""


@pytest.mark.parametrize(
    "text",
    [
        "model,Argument structure,wh_island,BLiMP\nLSTM,73.2,0.5%,69.8\n",
        "name;argument_structure;Wh-island;BLiMP overall;year of note\nLSTM;0,732;0,005;0,698;-\n",
        "benchmark,task,LSTM\nBLiMP,argument structure,73.2\nBLiMP,wh_island,0.5\nBLiMP,Avg,69.8\n",
    ],
)
def test_published_figures_stand_beside_the_measured_ones(run, text, tmp_path):
    (file := tmp_path / "paper.csv").write_text(text)
    rows = list(phenomena(sa.report(run, published=file, out=tmp_path / "r.html")).values())
    found = [float(row["LSTM (published)"] or 0) for row in rows]
    assert found == pytest.approx([0.732, 0.005, 0.698, 0])
    # Only the figure of the one paradigm is of the same tasks as the run's.
    assert [row["LSTM (published) mark"] for row in rows] == ["†", "", "†", ""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model,overall\nLSTM,69.8\n", "could be of BLiMP or pairs"),
        ("model,wh_island\nLSTM,698\n", "which is no accuracy"),
        ("model,wh_island\nLSTM,69.8\nLSTM,50\n", "two figures of LSTM"),
        ("model,syntax\nLSTM,69.8\n", "has no figure for BLiMP"),
    ],
)
def test_published_figures_that_need_a_guess_are_refused(run, text, cause, tmp_path):
    (file := tmp_path / "paper.csv").write_text(text)
    with pytest.raises(sa.InputError, match=cause):
        sa.report(run, published=file, out=tmp_path)


def test_a_published_table_without_a_tables_ending_gets_a_remedy_that_works(run, tmp_path):
    (file := tmp_path / "paper.txt").write_text("model,BLiMP,binding\nA,70,60\nB,50,40\nC,55,45\n")
    with pytest.raises(sa.InputError, match=r"Rename it to end in \.csv"):
        sa.report(run, published=file, out=tmp_path)
    page = sa.report(run, published=file.rename(tmp_path / "paper.csv"), out=tmp_path)
    assert phenomena(page)["BLiMP", "overall"]["A (published)"] == "0.7"


@pytest.mark.slow
def test_the_table_is_set_on_one_page_with_its_best_in_bold(run, tmp_path):
    (file := tmp_path / "paper.csv").write_text("model,binding,BLiMP\nA&B_\\x{,50,69.8\n")
    sa.report(run, published=file, format="tex", out=tmp_path)
    (table,) = tmp_path.glob("report_files/*-models-by-phenomenon.tex")
    assert table.read_text().count(r"\textbf{75.0}") == 2
    if shutil.which("pdflatex"):
        preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        (tmp_path / "p.tex").write_text(f"{preamble}\n{table.read_text()}\\end{{document}}")
        subprocess.run(["pdflatex", "-interaction=batchmode", "p.tex"], cwd=tmp_path, check=True)
        log = (tmp_path / "p.log").read_text("latin-1")
        assert "(1 page" in log and "Overfull" not in log


def test_normalising_divides_by_the_sentences_tokens_or_bytes(tmp_path):
    save_language_model("gpt2", model := tmp_path / "lm", "AutoModelForCausalLM")
    pairs = [
        {"good": "a b c d", "bad": "a b", "context": "The men"},
        {"good": "the é", "bad": "the ab", "context": ""},
    ]
    for unit, start, lengths in (("token", "none", [4, 2, 1, 2]), ("byte", "auto", [7, 3, 6, 6])):
        out = sa.prefer(model, data=pairs, normalize=unit, start_token=start, out=tmp_path / unit)
        texts = [pair[half] for pair in pairs for half in ("good", "bad")]
        nats = sa.log_probs(texts, model, context=["The men"] * 2 + [""] * 2, start_token=start)
        rows = {
            row["sentence"]: row for row in pq.read_table(out / "predictions.parquet").to_pylist()
        }
        np.testing.assert_allclose([rows[t]["log_prob"] for t in texts], nats, atol=1e-4)
        np.testing.assert_allclose([rows[t]["score"] for t in texts], nats / lengths, atol=1e-4)
        good, bad = (nats / lengths).reshape(2, 2).T
        for metric in ("pair_accuracy", "pooled_pair_accuracy"):
            assert {row["value"] for row in result_rows(out, metric=metric)} == {
                np.mean(good > bad)
            }


@pytest.mark.slow
def test_the_table_marks_what_makes_two_figures_incomparable(blimp, tmp_path):
    for name, limit in (("long", 64), ("short", 29)):
        save_language_model("gpt2", tmp_path / name, "AutoModelForCausalLM", n_positions=limit)
    options = {"data": blimp, "config": ["passive_1", "wh_island"], "split": ["train", "test"]}
    both = sa.prefer({n: tmp_path / n for n in ("long", "short")}, out=tmp_path / "a", **options)
    bare = sa.prefer({"bare": tmp_path / "long"}, start_token="none", out=tmp_path / "b", **options)
    page = sa.report([both, bare], format="tex", out=tmp_path)
    assert [row["short mark"] for row in phenomena(page).values()] == ["‡°", "", "‡"]
    (table,) = tmp_path.glob("report_files/*-models-by-phenomenon.tex")
    for caveat in ("past the model's token limit", "Too few", "train+test", "start-token ("):
        assert caveat in table.read_text()
    assert "over every token but the first" in page.read_text()
    assert "this run has --start-token none" in (bare / "run.json").read_text()


def test_the_run_says_which_options_match_the_benchmark(blimp, run, tmp_path):
    out = sa.prefer(MODELS["weak"], data=blimp, normalize="byte", out=tmp_path / "bytes")
    for folder, ending in ((run, "as this run has it"), (out, "this run has --normalize byte")):
        notes = json.loads((folder / "run.json").read_text())["notes"]
        assert any("BLiMP" in n and "match --normalize none" in n and ending in n for n in notes)


def test_halves_that_differ_only_in_their_contexts_are_told_apart(tmp_path):
    rows = [
        {"good": "can fly.", "bad": "can fly."}
        | {
            f"{half}_context": sentence("own", n, verb)
            for half, verb in (("good", "is"), ("bad", "are"))
        }
        for n in range(40)
    ]
    models = {
        name: lambda sentences, context, count=count: right_on(own=count)(context)
        for name, count in (("strong", 36), ("weak", 16))
    }
    out = sa.prefer(models, data=rows, out=tmp_path / "run")
    assert [row["value"] for row in result_rows(out, metric="pair_accuracy")] == [0.9, 0.4]
    assert result_rows(out, metric="pair_accuracy_change")[0]["value"] == pytest.approx(0.5)
    (wrong,) = out.glob("report_files/*got-wrong.csv")
    assert f"[{rows[39]['good_context']}] can fly." in wrong.read_text()


def test_what_would_need_a_guess_is_refused_before_any_work(blimp, tmp_path):
    for options, cause in (
        ({"by": "level"}, "names no column of the data. Its columns: .*field"),
        ({"normalize": "token"}, "needs a tokenizer"),
        ({"normalize": "word"}, "Unknown normalize"),
    ):
        with pytest.raises(sa.InputError, match=cause):
            sa.prefer(MODELS, data=blimp, out=tmp_path / "run", **options)


def test_numbers_under_by_come_in_order(tmp_path, no_report):
    cells, order = [10, 2, None, 0], ["0", "2", "10", ""]
    table = pd.DataFrame({"good": [f"Dog {n} runs." for n in "abcd"], "distance": cells})
    table["bad"] = table["good"].str.replace("runs", "run")
    model = {"flat": lambda texts: [-1.0] * len(texts)}
    out = sa.prefer(model, data=table, by="distance", out=tmp_path / "run")
    subsets = [row["subset"] for row in result_rows(out, metric="pooled_pair_accuracy")]
    assert subsets == ["all", *(f"distance={value}" for value in order)]
