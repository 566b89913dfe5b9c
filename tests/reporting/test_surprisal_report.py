"""The report on `surprisal`, from planted figures: the word w7 has 7 bits, and any other has 1."""

import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from report_support import figure, made_up_run, table, told
from support import save_tiny_model

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.word_surprisal import score_words
from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.exports import drawn
from syntactic_anomalies.reporting.opening import summaries_of
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.reporting.surprisal.conventions import caveats, of_models
from syntactic_anomalies.reporting.writing import opening_html, sections_of
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.storage import read_runs

HARDER = "(3;%hard%) > (3;%easy%)"


@pytest.fixture(autouse=True)
def planted(monkeypatch, tmp_path, no_report):
    """A model whose name starts with “twice” gives twice the bits."""

    def scored(scorer, files):
        for words in score_words(scorer, files):
            bits = [float(w[1:]) if w[1:].isdigit() else 1 for w in words.words.to_pylist()]
            yield replace(words, bits=np.array(bits) * (1 + scorer.name.startswith("twice")))

    monkeypatch.setattr("syntactic_anomalies.runs.surprisal.score_words", scored)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lm(tiny_model):
    return f"lm={tiny_model('gpt2')}"


def suite(name, met, items=20, predictions=(HARDER,)):
    """The verb has 5 bits if easy. If hard, it has 9 in the first `met` items, and then 3."""

    def condition(name, *words):
        regions = [{"region_number": n, "content": word} for n, word in enumerate(words, 1)]
        return {"condition_name": name, "regions": regions}

    content = {
        "meta": {"name": name, "metric": "sum"},
        "region_meta": {"1": "head", "2": "that", "3": "verb"},
        "predictions": [{"type": "formula", "formula": each} for each in predictions],
        "items": [
            {
                "item_number": n + 1,
                "conditions": [
                    condition("hard", f"the w{n}", "", "w9" if n < met else "w3"),
                    condition("easy", f"the w{n}", "that", "w5"),
                ],
            }
            for n in range(items)
        ],
    }
    Path(f"{name}.json").write_text(json.dumps(content))
    return f"{name}.json"


def studies_of(*folders):
    return Studies.of(compared_and_judged(read_runs(folders)))


def test_a_suite_opens_with_its_verdict_its_effect_and_a_line_for_each_condition(lm, cli):
    code, shown, _ = cli("surprisal", suite("garden", 18), "--model", lm, "--out", "run")
    (summary,) = summaries_of(studies_of("run"))
    assert summary.sentences == [
        "In garden, the prediction held for lm (met by 18 of 20 items, 90.0% [68.3, 98.8]).",
        "In garden, verb[hard] - verb[easy], predicted to be positive, is +3.40 bits "
        "[+1.93, +4.26] for lm (clearly above zero).",
    ]
    assert code == 0 and all(sentence in shown for sentence in summary.sentences)
    (axes,) = summary.plot.draw({}).axes
    hard, easy = axes.lines
    np.testing.assert_allclose(hard.get_ydata(), [10.5, np.nan, 8.4])
    np.testing.assert_allclose(easy.get_ydata(), [10.5, 1, 5])
    assert hard.get_marker() != easy.get_marker() and len(axes.collections) == 2
    opening = opening_html(compared_and_judged(read_runs(["run"])))
    assert "Overlap does not mean that there is no effect" in opening and "<dt>Held" in opening


def test_the_tables_have_bits_as_bits_and_the_items_that_failed(lm, tmp_path):
    page = sa.report(sa.surprisal(suite("garden", 18), lm)).read_text(encoding="utf-8")
    files = tmp_path / "report_files"
    (share,), (effect,) = table(files, "each-prediction"), table(files, "effects-in-bits")
    assert (share["met"], share["share"], share["formula"]) == (
        "18",
        "0.9",
        "verb[hard] > verb[easy]",
    )
    assert float(effect["effect"]) == pytest.approx(3.4)
    assert [(r["item"], r["effects (bits)"], r["text"]) for r in table(files, "meet-a-prediction")][
        :2
    ] == [
        ("19", "-2.00", "the w18 w3"),
        ("19", "-2.00", "the w18 that w5"),
    ]
    assert [row["that"] for row in table(files, "first-item-of-garden")] == ["", "that"]
    assert ">+3.40 <small>" in page.partition("All significance tests of effects (bits)")[2]
    assert "after the start token &lt;/s&gt;. No space correction" in page
    assert not any(text in page for text in ("340.0", "chance", "No command is on record"))


def test_many_suites_are_counted_and_fit_a_terminal(lm, cli, tiny_model):
    files = [suite(f"good{n}", 20) for n in range(18)]
    files += [suite("bad", 1), suite("mixed", 11), suite("tiny", 2, items=2)]
    files.append(suite("both", 20, predictions=(HARDER, "(3;%hard%) = (3;%easy%)")))
    models = ["--model", lm, "--model", f"twice={tiny_model('gpt2')}"]
    _, shown, _ = cli("surprisal", *files, *models, "--out", "run")
    (summary,) = summaries_of(studies_of("run"))
    first = summary.sentences[0]
    assert first.startswith("For lm, a mean of 89.1% [") and "22 suites, or 93.6% [" in first
    assert first.endswith(
        "They held in 18 suites, failed in 2 (bad and both), are unclear in 1 (mixed) and have "
        "too few items to judge in 1 (tiny)."
    )
    assert summary.sentences[-1].endswith("No difference between the models is tested.")
    axes = summary.plot.draw({}).axes[0]
    assert list(axes.lines[0].get_xdata()[-3:]) == pytest.approx([55, 5, 0])
    assert [label.get_text() for label in axes.get_yticklabels()[-4:]] == [
        "tiny (2 items)",
        "mixed",
        "bad",
        "both",
    ]
    lines = [line.split() for line in shown.splitlines()]
    assert ["both:", "prediction_1", "20/20", "held", "20/20", "held"] in lines
    assert ["both:", "all", "together", "0/20", "failed", "0/20", "failed"] in lines


def test_few_items_give_a_count_and_no_claim(lm):
    opening, _ = told(sa.surprisal(suite("tiny", 3, items=3), lm))
    assert opening == [
        "In tiny, the prediction has too few items to judge for lm (met by 3 of 3 items).",
        "In tiny, verb[hard] - verb[easy], predicted to be positive, is +4.00 bits for lm (too few "
        "items to judge).",
    ]


def test_an_unclear_figure_whose_interval_leaves_out_a_half_is_explained(lm):
    opening, _ = told(sa.surprisal([suite("one", 15), suite("other", 10)], lm))
    assert "is unclear for lm (met by 15 of 20 items, 75.0% [50.9, 91.3])" in opening[0]
    assert opening[-1].startswith("A verdict allows for all 4 tests of this run")


def test_runs_with_one_suite_name_stay_apart_beside_another_kind_of_run(lm, tmp_path):
    folders = [sa.surprisal(suite("garden", met), lm, out=f"met{met}") for met in (20, 0)]
    folders.append(made_up_run(tmp_path / "probes", [figure(0.9, "bert", "verb_ob")]))
    opening, sections = told(*folders)
    assert "“met20”: In garden, the prediction held for lm" in " ".join(opening)
    assert "failed for lm (met by 0 of 20 items" in sections["Predictions (met0)"][0]
    assert "is +4.00 bits" in sections["Effects (met20)"][0]
    assert not {"suite", "regions", "words"} & set(sections) and "Task by task" in sections


def test_ratings_open_with_their_correlations_and_every_sentence_as_a_point(lm, tmp_path):
    rows = [
        {"sentence": f"the w{n}" + " cat" * (n % 2), "stars": 20 - n - n % 3} for n in range(12)
    ]
    folder = sa.surprisal(pd.DataFrame(rows), lm, column="sentence", rating="stars")
    sums, stars = [-1 - n - n % 2 for n in range(12)], [row["stars"] for row in rows]
    (summary,) = summaries_of(studies_of(folder))
    assert f"Pearson correlation of {np.corrcoef(sums, stars)[0, 1]:.3f} [" in summary.sentences[0]
    points = summary.plot.draw({}).axes[0].lines[0]
    assert (list(points.get_xdata()), list(points.get_ydata())) == (sums, stars)
    page = sa.report(folder).read_text(encoding="utf-8")
    assert "It ran on text from a table in memory." in page
    assert "All significance tests of correlations" in page and "tests (%)" not in page


def test_plain_text_gives_its_mean_and_a_bounded_sample(lm, tmp_path):
    (tmp_path / "story.txt").write_text("<b> w3\n" + ("w2 " * 150 + "\n") * 20)
    folder = sa.surprisal("story.txt", lm, paragraphs=False)
    assert told(folder)[0] == [
        "In story, the mean surprisal is 2.00 bits a word for lm (3,002 words).",
        "Each word's surprisal is in words.csv, in the results folder.",
    ]
    page = sa.report(folder).read_text(encoding="utf-8")
    assert 'title="3.00 bits">w3<' in page and '">&lt;b&gt;<' in page
    assert page.count('title="2.00 bits"') == 400 and page.count(" …</bdi>") == 4


def test_checkpoints_give_curves_and_sentences_on_the_last(tmp_path):
    for step in (0, 10):
        save_tiny_model("gpt2", tmp_path / f"m{step}", seed=step)
    (tmp_path / "steps.csv").write_text("step,model\n0,m0\n10,m10\n")
    folder = sa.surprisal(suite("garden", 18), checkpoints="twice=steps.csv")
    studies = studies_of(folder)
    opening, sections = told(folder)
    assert "is +6.80 bits" in opening[1] and "for twice@step10 " in opening[1]
    assert not any("twice@step0" in sentence for sentence in opening)
    (training,) = (s for s in sections_of(studies) if "training" in s.title)
    _, _, curve, values = training.elements
    assert list(curve.draw({}).axes[0].lines[0].get_ydata()) == pytest.approx([6.8, 6.8])
    assert [(step, cell.text) for step, cell in values.rows] == [(0, "+6.80"), (10, "+6.80")]
    assert "What was tested" not in sections


def test_a_masked_model_is_said_to_see_later_words(lm):
    (results,) = studies_of(sa.surprisal(suite("garden", 1, items=1), lm)).surprisal
    results.run.manifest["encoders"]["lm"]["method"] = "pll"
    assert "pseudo-log-likelihood (pll)" in next(of_models(results))
    assert next(caveats(results)).startswith("A masked model (lm) also sees the words after")


def test_many_conditions_keep_their_names_and_one_scale():
    names = ["_first", "$a_b$ <i>", "+wh\x1b", *(f"c{n}" for n in range(7))]
    series = {
        name: [{"value": n, "ci_low": n - 1, "ci_high": n + 1}] * 2 for n, name in enumerate(names)
    }
    one, other = plots.profiles("", ["$x^$", "y"], {"lm": series}, axis="")
    texts = set(ElementTree.fromstring(drawn(one, "svg", {})).itertext())
    assert {"_first", "$a_b$ <i>", "$x^$"} <= texts
    assert one.draw({}).axes[0].get_ylim() == other.draw({}).axes[0].get_ylim()
