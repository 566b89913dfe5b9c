"""`surprisal`: words.csv, a design's figures, ratings, and the run loop."""

import csv
import json

import numpy as np
import pandas as pd
import plain_scores
import pytest
from architectures import save_spaced_model
from scipy import stats
from support import SENTENCES, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.stimuli.unigrams import corpus_texts

pytestmark = pytest.mark.usefixtures("no_report")
NOUNS = "man woman dog boy girl teacher doctor child cat baker farmer pilot".split()  # noqa: SIM905
REGIONS = ["subject", "gap", "verb", "end"]
SHEET = [
    {
        "item": item,
        "condition": f"{number}_{verb}",
        "subject": f"The {noun}{number}",
        "gap": "near us" if number else "",
        "verb": verb,
        "end": "here today.",
    }
    for item, noun in enumerate(NOUNS, start=1)
    for number in ("", "s")
    for verb in ("is", "are")
]


@pytest.fixture(scope="module")
def spaced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spaced")
    return folder, *save_spaced_model(folder, limit=128)


def saved(path, rows):
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


def figure(out, **fields):
    (row,) = result_rows(out, **fields)
    return row


def verbs(spaced, condition):
    """The verb's surprisal in each item, by a plain loop."""
    rows = (row for row in SHEET if row["condition"] == condition)
    texts = (" ".join(row[name] for name in REGIONS) for row in rows)
    return np.array([plain_scores.word_bits(*spaced[1:], text)[-3] for text in texts])


def test_a_design_gives_its_effects_predictions_and_regions(spaced, tmp_path):
    contrasts = {
        "interaction": "(verb[_are] - verb[_is]) - ((3;%s_are%) - (3;%s_is%))",
        "agrees": "verb[_is] < verb[_are] & verb[s_is] > verb[s_are]",
        "singular": "verb[_is] < verb[_are]",
        "early": "subject[_is] + gap[s_is] > subject[_are] + gap[s_are]",
    }
    sheet = saved(tmp_path / "agreement.csv", SHEET)
    out = sa.surprisal(sheet, spaced[0], column=REGIONS, contrast=contrasts, out=tmp_path / "out")
    one, many = (verbs(spaced, f"{n}_are") - verbs(spaced, f"{n}_is") for n in ("", "s"))
    effects = {"interaction": one - many, "agrees.1": one, "agrees.2": -many, "singular": one}
    for subset, values in effects.items():
        row = figure(out, analysis="suite", metric="effect", subset=subset, test="agreement")
        low, high = stats.ttest_1samp(values, 0).confidence_interval()
        assert row["value"] == pytest.approx(values.mean(), abs=1e-3) and row["n"] == 12
        assert [row["ci_low"], row["ci_high"]] == pytest.approx([low, high], abs=(high - low) / 2)
    met = {"agrees": (one > 0) & (many < 0), "singular": one > 0, "early": 0 * one, "all": 0 * one}
    items = pd.read_csv(out / "items.csv")
    for subset, values in met.items():
        assert figure(out, metric="accuracy", subset=subset)["value"] == pytest.approx(
            values.mean()
        )
        assert list(items[items.contrast == subset].met) == list(values)
    assert figure(out, metric="effect", subset="early")["value"] == 0
    regions = {row["subset"]: row["value"] for row in result_rows(out, analysis="regions")}
    assert regions["verb[s_is]"] == pytest.approx(verbs(spaced, "s_is").mean(), abs=1e-3)
    assert "gap[_is]" not in regions
    assert regions["*[s_is]"] == pytest.approx(sum(regions[f"{r}[s_is]"] for r in REGIONS))
    words = pd.read_csv(out / "words.csv")
    ours = ["model", "record", "word_index", "word", "region", "surprisal"]
    assert list(words) == ["item", "condition", *ours]
    assert words.iloc[2, :-1].tolist() == [1, "_is", str(spaced[0]), 1, 3, "is", "verb"]


def suite(name, *formulas):
    def regions(row):
        return [{"region_number": n, "content": row[r]} for n, r in enumerate(REGIONS, start=1)]

    conditions = [{"condition_name": row["condition"], "regions": regions(row)} for row in SHEET]
    return {
        "meta": {"name": name, "metric": "sum"},
        "region_meta": dict(enumerate(REGIONS, start=1)),
        "predictions": [{"type": "formula", "formula": formula} for formula in formulas],
        "items": [{"item_number": n + 1, "conditions": conditions[4 * n :][:4]} for n in range(12)],
    }


def test_suites_give_each_prediction_all_together_and_their_mean(spaced, tmp_path):
    true, false = "(2;%_is%) = 0", "(2;%s_is%) < 0"
    for name, formulas in (("one", [true]), ("two", [true, false])):
        (tmp_path / f"{name}.json").write_text(json.dumps(suite(name, *formulas)))
    files = [tmp_path / "one.json", tmp_path / "two.json"]
    out = sa.surprisal(files, spaced[0], contrast=f"mine={false}", out=tmp_path / "out")
    rows = (row for row in result_rows(out) if row["metric"].endswith("accuracy"))
    assert {(row["test"], row["subset"]): row["value"] for row in rows} == {
        ("one", "all"): 1,
        ("one", "mine"): 0,
        ("two", "prediction_1"): 1,
        ("two", "prediction_2"): 0,
        ("two", "mine"): 0,
        ("two", "all"): 0,
        (None, "all"): 0.5,
        (None, "prediction_1"): 1,
    }
    assert set(pd.read_csv(out / "words.csv").file) == {"one", "two"}


def test_an_item_that_stops_short_of_a_spillover_word_is_left_out(spaced, tmp_path):
    rows = [
        {"item": n, "condition": verb, "sentence": f"The {noun} {verb} here{end}", "at": 3}
        for n, (noun, end) in enumerate(zip(NOUNS, [".", " now.", " too."], strict=False))
        for verb in ("is", "are")
    ]
    contrast = {"late": "spillover2[is] > spillover2[are]"}
    options = {"position": "at", "count_from": 1, "contrast": contrast, "out": tmp_path / "out"}
    out = sa.surprisal(saved(tmp_path / "few.csv", rows), spaced[0], **options)
    bits = [plain_scores.word_bits(*spaced[1:], row["sentence"])[-1] for row in rows[2:]]
    row = figure(out, metric="effect")
    assert row["value"] == pytest.approx(np.dot(bits, [1, -1, 1, -1]) / 2, abs=1e-3)
    assert (row["n"], row["ci_low"]) == (2, None)
    assert figure(out, metric="accuracy", subset="late")["n"] == 2
    assert any("late leaves out 1 of the 3 items" in note for note in manifest(out)["notes"])


def test_a_token_across_a_regions_edge_makes_no_effect(spaced, tmp_path):
    """学生 is one token, so in the first item the region b would have 0 bits."""
    rows = [
        {"item": start, "condition": word, "a": f"我{start}", "b": word, "c": "好。"}
        for start in "学大"
        for word in "生校"
    ]
    contrast = {"alone": "b[生] < b[校]", "both": "a[生] + b[生] - a[校] - b[校]"}
    options = {"column": ["a", "b", "c"], "contrast": contrast, "out": tmp_path / "out"}
    out = sa.surprisal(pd.DataFrame(rows), spaced[0], **options)
    effects = {row["subset"]: row["n"] for row in result_rows(out, metric="effect")}
    assert effects == {"alone": 1, "both": 2}
    assert figure(out, metric="accuracy", subset="alone")["n"] == 1
    assert "alone leaves out 1 of the 2 items" in " ".join(manifest(out)["notes"])
    with pytest.raises(sa.InputError, match="No item of table is left for alone"):
        sa.surprisal(pd.DataFrame(rows[:2]), spaced[0], **options)


def test_repeated_items_count_once_and_a_missing_cell_is_named(spaced, tmp_path):
    sheet = [row | {"verb": ""} if n == 1 else row for n, row in enumerate(SHEET[:12])]
    rows = pd.DataFrame([row | {"reader": reader} for reader in "abcd" for row in sheet])
    options = {"item": ["item", "reader"], "column": REGIONS, "out": tmp_path / "out"}
    out = sa.surprisal(rows, spaced[0], contrast="x=verb[_are] > verb[_is]", **options)
    assert [figure(out, metric="effect")[name] for name in ("n", "ci_low")] == [3, None]
    notes = " ".join(manifest(out)["notes"])
    assert "Only 3 of the 12 items" in notes and "verb[_are] is empty in 4 of 12 items" in notes
    assert '"FALSE"' in (out / "items.csv").read_text()


def test_words_csv_keeps_numbers_and_dashes_and_runs_no_formula(spaced, tmp_path):
    text = '=SUM(A1) - -5 "a,b" NA'
    row = {"text": text, "z": "-0.5", "id": "007", "word": "w", "source_word": "s", "blank": ""}
    long = {"text": "the " * 400, "z": "1e-3"}
    for name, rows in (("short", [row]), ("long", [long])):
        sa.surprisal(saved(tmp_path / "t.csv", rows), spaced[0], column="text", out=tmp_path / name)
    rows = list(csv.DictReader((tmp_path / "short/words.csv").read_text().splitlines()))
    assert [each["word"] for each in rows] == ["'=SUM(A1)", "-", "-5", '"a,b"', "NA"]
    own = {"text": f"'{text}", "z": "-0.5", "id": "007", "source_source_word": "w", "blank": ""}
    assert own.items() <= rows[-1].items()
    assert "cells of 'text' such as '=SUM" in " ".join(manifest(tmp_path / "short")["notes"])
    assert pd.read_parquet(tmp_path / "short/predictions.parquet").word[0] == "=SUM(A1)"
    assert list(pd.read_csv(tmp_path / "long/words.csv"))[:2] == ["z", "model"]
    assert any("lacks the column 'text'" in note for note in manifest(tmp_path / "long")["notes"])


@pytest.mark.parametrize("start", ["auto", "none"])
def test_ratings_correlate_with_the_sum_the_mean_and_slor(start, spaced, tmp_path):
    folder, model, tokenizer = spaced
    texts, ratings = SENTENCES[:20], np.random.default_rng(0).integers(1, 8, 20).astype(float)
    (tmp_path / "corpus.txt").write_text("\n".join(SENTENCES[10:200]))
    # The first sentence is rated twice, and a further one not at all.
    table = {"sentence": [*texts, texts[0], "Not rated."], "r": [*ratings, ratings[0] + 2, None]}
    ratings[0] += 1
    options = {"unigrams": tmp_path / "corpus.txt", "space_correction": False, "start_token": start}
    out = sa.surprisal(table, folder, rating="r", out=tmp_path / "out", **options)
    counts = np.bincount(np.concatenate(tokenizer(SENTENCES[10:200]).input_ids), minlength=700) + 1
    read = [[0, *ids] if start == "auto" else ids for ids in tokenizer(texts).input_ids]
    p = np.array([sum(plain_scores.causal(model, ids)) for ids in read])
    n = np.array([len(ids) - 1 for ids in read])
    u = np.array([np.log(counts[ids[1:]] / counts.sum()).sum() for ids in read])
    stored = pd.read_csv(out / "ratings.csv")
    for subset, scores in (("sum", p), ("mean", p / n), ("slor", (p - u) / n)):
        np.testing.assert_allclose(stored[subset] * np.log(2), scores, atol=2e-3)
        for metric, correlate in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
            row = figure(out, analysis="ratings", subset=subset, metric=metric)
            assert row["value"] == pytest.approx(correlate(scores, ratings)[0], abs=1e-3)
            assert row["ci_low"] < row["value"] < row["ci_high"] and row["n"] == 20


def test_what_cannot_be_measured_is_refused_before_the_work(spaced, tmp_path):
    table, options = {"sentence": SENTENCES[:3], "r": [1, 2, 3]}, {"out": tmp_path / "out"}
    (tmp_path / "counts.csv").write_text("word,count\nthe,5\ndog,2\n")
    with pytest.raises(sa.InputError, match="needs --rating"):
        sa.surprisal(table, spaced[0], unigrams=tmp_path / "counts.csv", **options)
    with pytest.raises(sa.InputError, match=r"--unigrams: counts\.csv has no sentences"):
        sa.surprisal(table, spaced[0], rating="r", unigrams=tmp_path / "counts.csv", **options)
    with pytest.raises(sa.InputError, match="is a function"):
        sa.surprisal(table, [spaced[0], lambda texts: [-1.0] * len(texts)], **options)
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("lines", [["Yes.", "No.", "Look at the dog."], ["学生们今天都很好。"] * 3])
def test_short_lines_and_chinese_are_running_text_for_unigrams(lines, tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(lines), encoding="utf-8")
    assert list(corpus_texts(tmp_path / "corpus.txt")) == lines


def test_a_run_is_repeated_appended_to_and_never_lost(spaced, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for step in (1, 2):
        save_spaced_model(tmp_path / f"run/checkpoint-{step}", initializer_range=step / 10)
    sheet, out = saved(tmp_path / "sheet.csv", SHEET), tmp_path / "surprisal_results"
    options = {
        "column": REGIONS,
        "contrast": "a b=verb[_is] - verb[_are]",
        "space_correction": False,
    }
    sa.surprisal(sheet, spaced[0], **options)
    first = (out / "words.csv").read_bytes()
    code, _, errors = cli(*manifest(out)["command"][1:])
    assert not code and "already finished" in errors and (out / "words.csv").read_bytes() == first
    sa.surprisal(sheet, checkpoints="run", append=True, **options)
    words = pd.read_csv(out / "words.csv")
    assert words.groupby("step", dropna=False).size().tolist() == [len(words) // 3] * 3
    assert [row["step"] for row in result_rows(out, metric="effect")] == [None, 1, 2]
    assert not list(tmp_path.glob("*.replaced-*"))
    saved(sheet, [row | {"notes": "new"} for row in SHEET])
    with pytest.raises(sa.InputError, match="Cannot append"):
        sa.surprisal(sheet, spaced[0], append=True, **options)
    saved(sheet, SHEET)
    (out / "words.csv").write_text("edited")
    sa.surprisal(sheet, spaced[0], checkpoints="run", **options)
    assert (tmp_path / "surprisal_results.replaced-1/words.csv").read_text() == "edited"
    with pytest.raises(sa.InputError, match="surprisal results"):
        sa.publish(out, "someone/name")


@pytest.mark.slow
def test_gpt2_gives_the_published_verdicts_of_syntaxgym(shared, tmp_path):
    """studies/papers.py runs all the suites."""
    folder = shared / "data/syntaxgym"
    names = ["fgd_hierarchy", "npz_ambig", "number_prep", "cleft"]
    files = [folder / f"suites/{name}.json.gz" for name in names]
    options = {"start_token": "none", "space_correction": False, "out": tmp_path / "out"}
    items = pd.read_csv(sa.surprisal(files, "openai-community/gpt2", **options) / "items.csv")
    first = items.dropna(subset="met").groupby(["file", "item"], sort=False).met.first()
    published = pd.read_csv(folder / "gpt2_verdicts.csv").set_index("suite").loc[names]
    assert list(first) == list(published.correct) and len(first) == 107
