"""What a reader is told first, on the page and in the terminal."""

import html
import pickle
import re
import shlex
import shutil

import pytest
from architectures import save_language_model
from report_support import answered_run, figure, made_up_run, preferred_run, right, table, told
from stress_support import fooled_by_negation, write_jsonl
from support import ROOT, SENTENCES, manifest, result_rows, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import ANOMALIES, PAPER_ANOMALIES
from syntactic_anomalies.cli.console import explaining_failures
from syntactic_anomalies.cli.runs import show_results
from syntactic_anomalies.core import progress
from syntactic_anomalies.reporting.opening import summaries_of
from syntactic_anomalies.reporting.phrases import shortener
from syntactic_anomalies.reporting.plots import task_colours
from syntactic_anomalies.reporting.probes import layers
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.reporting.writing import sections_of
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import read_results
from syntactic_anomalies.stress.evaluate.slices import SLICES
from syntactic_anomalies.stress.generate.catalogue import TESTS

STORED = ROOT / "tests/formats"


@pytest.fixture
def reported(tmp_path, monkeypatch):
    """Gives the rows of a table by their first cell, from a report that draws no plots."""
    monkeypatch.setattr("syntactic_anomalies.reporting.exports.drawn", lambda *_: b"<svg/>")

    def rows(runs, name="a-verdict-for-each-anomaly"):
        sa.report(runs, out=tmp_path)
        return {next(iter(row.values())): row for row in table(tmp_path / "report_files", name)}

    return rows


def test_each_anomaly_is_explained_with_a_pair_from_its_test_split(full_run, dataset):
    rows = table(full_run / "report_files", "the-anomalies-with-the-edit-marked")
    assert [row["task"] for row in rows] == list(PAPER_ANOMALIES)
    for row in rows:
        test = [each["sentence"] for each in stored_rows(dataset)[row["task"], "test"]]
        assert (row["normal"], row["perturbed"]) in zip(test[::2], test[1::2], strict=True)
        assert row["what is broken"] == ANOMALIES[row["task"]].description
    page = (full_run / "report.html").read_text(encoding="utf-8")
    assert "<dt>bow</dt> <dd>A bag of words" in page.partition("<section")[0]


def test_a_verdict_gives_the_bad_news_too(reported, tmp_path, capsys):
    figures = [
        *(
            figure(value, "lab/big", task)
            for task, value in {"a": 0.9, "b": 0.52, "c": 0.7}.items()
        ),
        *(figure(value, "bow", task) for task, value in {"a": 0.5, "b": 0.5, "c": 0.6}.items()),
        figure(0.5, "glove:weak.txt", "c"),
        figure(0.3, "lab/big", "a", "false_positives", metric="false_positive_rate"),
        figure(0.52, "lab/big", "a", "random_weights"),
        figure(0.65, "lab/big", "c", "random_weights"),
        figure(0.51, None, "a", "surface_baseline"),
        figure(0.72, None, "c", "surface_baseline"),
        figure(0.51, "lab/big", "c", "surprisal", subset="matched"),
        permuted := figure(0.7, "lab/big", "b", "permuted_labels"),
        permuted | {"metric": "p_value", "versus": "chance", "value": 1e-6, "ci_low": None},
    ]
    run = made_up_run(tmp_path / "run", figures, sentences=SENTENCES[:400])
    a, b, c = reported(run).values()
    assert a["sample"] == "200 test pairs"
    assert a["verdict"].splitlines() == [
        "Detected by big (layer 4, 90.0%). Of other, normal sentences, 30.0% are flagged.",
        "Not clearly detected by bow (layer 4, 50.0%).",
    ]
    assert "Controls not run: permuted labels." in a["warnings from the controls"]
    assert "big gets 70.0% and not 50%, so distrust the run" in b["warnings from the controls"]
    assert told(run)[0][-1].startswith("Distrust the run")
    *warnings, _ = c["warnings from the controls"].splitlines()
    assert warnings == [
        "big (layer 4) gets 70.0%, which is not clearly better than bow (60.0%; adjusted p = "
        "1.000).",
        "big (layer 4) gets 70.0%, which is not clearly better than glove:weak.txt (50.0%; "
        "adjusted p = 1.000).",
        "With random, untrained weights, accuracy is still 65.0%.",
        "Length, punctuation and word positions alone give 72.0%.",
        "Among sentences that are equally improbable, it is no longer clearly detected by big "
        "(51.0%).",
    ]
    show_results(read_results(run), run)
    printed = capsys.readouterr().out
    assert all(f"Warning on c: {warning}" in printed for warning in warnings)


def test_a_verdict_counts_encoders_and_keeps_their_owners_where_needed(reported, tmp_path):
    names = ["one/bert", "other/bert", *(f"lab/model{n}" for n in range(10))]
    figures = [figure(0.48 + 0.04 * n, name, "a") for n, name in enumerate(names)]
    (row,) = reported(made_up_run(tmp_path / "run", figures)).values()
    assert row["verdict"].splitlines() == [
        "Detected by 10 models, from lab/model9 (layer 4, 92.0%) down to lab/model0 (layer 4, "
        "56.0%).",
        "Not clearly detected by other/bert (layer 4, 52.0%) and one/bert (layer 4, 48.0%).",
    ]
    assert row["warnings from the controls"] == (
        "Controls not run: random weights, surface features and permuted labels."
    )


def test_only_a_hub_models_owner_is_dropped():
    models = {"lab/bert@v1": "a1", "w/o_tuning": "b2", "runs/large": None}
    manifest = {
        "encoders": {name: {"revision": revision} for name, revision in models.items()},
        "resume": {name: {"spec": name} for name in models} | {"w/o_tuning": {"spec": "lab/gpt"}},
    }
    labels = [f"{name} (layer 3)" for name in models]
    assert list(map(shortener([Results(manifest)]), labels)) == ["bert@v1 (layer 3)", *labels[1:]]


def test_runs_share_a_verdict_only_if_they_share_the_sentences(reported, tmp_path):
    runs = [
        made_up_run(tmp_path / name, [figure(0.9, name, "mine")], SENTENCES[start:100])
        for name, start in {"a": 0, "b": 40, "c": 0}.items()
    ]
    reported(runs)
    rows = table(tmp_path / "report_files", "a-verdict-for-each-anomaly")
    assert [(row["as in the run"], row["verdict"], row["sample"]) for row in rows] == [
        ("a, c", "Detected by a (layer 4, 90.0%) and c (layer 4, 90.0%).", "50 test pairs"),
        ("b", "Detected by b (layer 4, 90.0%).", "30 test pairs"),
    ]


def test_the_chosen_layer_leads_even_if_the_last_is_better_on_test(reported, tmp_path, capsys):
    figures = [
        figure(value, "bert", "a", layer=layer, metric=metric)
        for metric, curve in {"accuracy": (0.52, 0.7), "validation_accuracy": (0.8, 0.7)}.items()
        for layer, value in zip((3, 4), curve, strict=True)
    ]
    run = made_up_run(tmp_path / "run", figures)
    assert reported(run)["a"]["verdict"] == "Not clearly detected by bert (layer 3, 52.0%)."
    (row,) = reported(run, "detection-accuracy").values()
    assert (row["at"], row["a"]) == ("layer 3", "0.52")
    show_results(read_results(run), run)
    printed = capsys.readouterr().out
    assert re.search(r"\na +3 +400 +52.0 ", printed) and "70.0" not in printed


def test_the_opening_names_the_best_the_worst_the_layer_and_a_caveat(tmp_path):
    shares = {(2, "order"): 0.9, (4, "order"): 0.8, (2, "number"): 0.5, (4, "number"): 0.7}
    validation = {("bert", *place): share for place, share in shares.items()}
    answers = {("detection", *place): right(share) for place, share in validation.items()}
    opening, _ = told(answered_run(tmp_path / "run", answers, validation))
    assert [re.sub(r" \[.*?\]", "", sentence) for sentence in opening] == [
        "Linear probes on bert were trained to tell normal from broken sentences, and tested on "
        "400 unseen sentences of each of 2 tasks.",
        "At the layers chosen on validation, bert did best on order (accuracy 90.0%, pair accuracy "
        "90.0%, layer 2) and worst on number (accuracy 70.0%, pair accuracy 70.0%, layer 4), a "
        "clear difference.",
        "It is clearly above chance on both tasks.",
        "But there is no control for random weights, surface features and permuted labels (use "
        "--controls), so simpler cues may explain these figures.",
    ]


@pytest.mark.parametrize(
    "folder",
    sorted(path.parent for path in STORED.glob("*-results-*/predictions.parquet")),
    ids=lambda path: path.name,
)
def test_every_kind_of_run_opens_with_its_answer_and_every_section_answers(folder):
    studies = Studies.of(compared_and_judged([read_results(folder)]))
    summaries = summaries_of(studies)
    # The stored design is rated too, and ratings have a plot of their own.
    expected = 2 if "surprisal" in folder.name else 1
    for run in studies.interventions:  # So have swaps and erasures.
        expected = bool(run.swaps) + bool(run.erasures)
    assert len(summaries) == expected
    sentences = [sentence for summary in summaries for sentence in summary.sentences]
    assert studies.interventions or 3 <= len(sentences) <= 4
    assert all(each.sentences and each.plot.draw({}).axes for each in summaries)
    assert not re.search(r"None|nan|\(\)", " ".join(sentences))
    for section in sections_of(studies):
        assert section.question.endswith("?") and section.answer and all(section.answer)


def test_imported_test_sets_stand_apart_and_no_probe_is_picked_on_them(reported, tmp_path):
    figures = [figure(0.9, "bert", task) for task in "ab"]
    figures += [
        figure(value, "bert", task, "test_set") | {"test": "theirs", "metric": metric}
        for task, value in {"a": 0.5, "b": 0.7}.items()
        for metric in ("accuracy", "pair_accuracy")
    ]
    run = made_up_run(tmp_path / "run", figures)
    assert list(reported(run)) == ["a", "b"]
    assert reported(run, "a-verdict-for-each-imported-test-set")["theirs"]["verdict"] == (
        "The probes that were trained on other tasks reach 50.0% to 70.0% with bert. Those of b "
        "are clearly above chance."
    )
    assert "theirs" not in " ".join(told(run)[0])


def test_a_task_of_a_few_pairs_is_not_called_the_best(tmp_path):
    def pairs(task, count, wrong):
        return [
            (f"{task} {n} {'are' if n < wrong else 'is'}.", f"{task} {n} be.") for n in range(count)
        ]

    tasks = {"tiny": pairs("a", 4, 0), "cats": pairs("b", 50, 5), "dogs": pairs("c", 50, 10)}
    opening, _ = told(preferred_run(tmp_path / "run", tasks, {"lm": {"be": 2, "are": 3}}))
    assert opening[2].startswith("lm did best on cats") and "pairs of tiny" in opening[3]


def test_near_duplicates_that_widen_an_interval_are_counted_for_the_reader(tmp_path):
    texts = [f"{SENTENCES[max(n - 40, 0)]} {n}" for n in range(52)]
    halves = [(f"{text} is.", f"{text} be.") for text in texts]
    file = write_jsonl(tmp_path / "copies.jsonl", [{"good": g, "bad": b} for g, b in halves])
    save_language_model("gpt2", tmp_path / "lm", "AutoModelForCausalLM", n_positions=256)
    data = sa.import_pairs(file, out=tmp_path / "data")
    run = sa.prefer(tmp_path / "lm", data=data, out=tmp_path / "run")
    counts = "52 pairs in 12 groups, the largest of 41"
    assert counts in " ".join(manifest(run)["notes"]) and counts in told(run)[0][-1]


def test_a_model_is_not_the_best_by_a_test_that_the_other_never_ran(tmp_path):
    def scored(name, **wrong):
        rows = [
            {"premise": text, "hypothesis": f"So, {test}.", "source": test, "gold_label": "neutral"}
            | {"prediction": "entailment" if n < count else "neutral"}
            for test, count in wrong.items()
            for n, text in enumerate(SENTENCES[:20])
        ]
        file = write_jsonl(tmp_path / f"{name}.jsonl", rows)
        return sa.stress.score(file, name=name, out=tmp_path / name)

    opening, _ = told(scored("weak", original=8, easy=0), scored("good", original=6))
    assert opening[1].startswith("good has") and "ranked only by original" in opening[-1]


def test_the_commonest_wrong_answer_comes_first(tmp_path):
    wrong = {"source": "antonym_test", "gold_label": "contradiction", "prediction": "entailment"}
    rows = [{"premise": text, "hypothesis": "So."} | wrong for text in SENTENCES[:20]]
    run = sa.stress.score(write_jsonl(tmp_path / "mine.jsonl", rows), out=tmp_path / "run")
    assert (
        "20, of which 100.0% are a false entailment and 0.0%"
        in told(run)[1]["Where the errors go"][0]
    )


def test_a_word_probe_names_the_baseline_that_it_does_not_beat(reported, tmp_path):
    words = {"analysis": "localization", "pooling": None}
    figures = [figure(0.9, "bert", "a"), figure(0.8, "bert", "a", metric="f1") | words]
    figures += [
        figure(value, "bert", "a", metric="f1_change", versus=versus) | words
        for versus, value in {"layer_0": 0.4, "edited_class": 0.01}.items()
    ]
    about = {"bert": {"localization": {"layers": {"a": 4}, "causal": False}}}
    run = made_up_run(tmp_path / "run", figures, models=about)
    for text in (reported(run)["a"]["verdict"], told(run)[1]["At which word"][0]):
        assert "every word of the edited class" in text and "layer 0" not in text


def test_a_notebook_shows_the_opening_and_the_path_stays_a_path(reported, tmp_path):
    halves = [(f"The $cat$ {n} <is> here.", f"The $cat$ {n} be here.") for n in range(20)]
    run = preferred_run(tmp_path / "run", {"<b>cats": halves}, {"lm": {"<is>": 3}})
    page = sa.report(run, out=tmp_path)
    shown = page._repr_html_()
    assert all(html.escape(text, False) in shown for text in told(run)[0])
    assert shown.count("<img") == 1 and not re.search("<b>|<is>|<script|<style|<section", shown)
    assert page == tmp_path / "report.html" == pickle.loads(pickle.dumps(page))
    assert repr(page) == repr(tmp_path / "report.html") and page.parent._repr_html_() is None
    shutil.rmtree(run)
    assert page._repr_html_() is None


def test_a_run_returns_a_folder_that_a_notebook_can_show(full_run):
    assert "did best on" in full_run._repr_html_()


def test_a_log_names_a_step_that_recurs_once(capsys):
    with explaining_failures():
        for name in ("Finding near-duplicates", "Encoding", "Finding near-duplicates"):
            with progress.step(name, 10) as advance:
                advance(10)
    assert capsys.readouterr().err == "Finding near-duplicates (10)\nEncoding (10)\n"


def test_a_drop_on_some_rows_is_not_joined_to_the_accuracy_on_all(reported, tmp_path):
    def row(test, number, answer):
        hypothesis = "It is so" + " and false is not true" * (test == "negation")
        texts = {"premise": SENTENCES[number], "hypothesis": hypothesis}
        return texts | {"source": test, "gold_label": "entailment", "prediction": answer}

    rows = [row("original", number, "entailment") for number in range(20)]
    rows += [row("negation", n, "neutral" if n < 20 else "entailment") for n in range(80)]
    run = sa.stress.score(write_jsonl(tmp_path / "mine.jsonl", rows), out=tmp_path / "run")
    assert reported(run, "a-verdict-for-each-stress-test")["negation"]["verdict"] == (
        "The edit hurts model (down 100.0 points on the 20 rows with an original; 75.0% right on "
        "all)."
    )


def test_prose_plot_and_table_agree_on_a_tie_between_layers(reported, tmp_path):
    curves = {
        "accuracy": (0.5, 0.7, 0.821, 0.85, 0.52),
        "validation_accuracy": (0.5, 0.7, 0.84, 0.84, 0.5),
    }
    figures = [
        figure(value, "bert", "mod_noun", layer=layer, metric=metric)
        for metric, curve in curves.items()
        for layer, value in enumerate(curve)
    ]
    best = {"bert": {"best_view": {"layer": 2, "pooling": "mean"}}}
    run = made_up_run(tmp_path / "run", figures, models=best)
    (part,) = layers.section(Studies.of(compared_and_judged([read_results(run)])).encoders).parts
    assert part.findings == [
        "In bert, mean pooling, validation chooses layer 2 for mod_noun (82.1%). There is a tie on "
        "validation, and the earliest is taken: layers 2 and 3 for mod_noun. The test curve peaks "
        "elsewhere: at layer 3 for mod_noun (85.0%)."
    ]
    lines = part.elements[0].draw({}).axes[0].lines
    drawn = {line.get_linestyle(): line.get_xydata().tolist() for line in lines}
    assert [value for _, value in drawn["--"]] == pytest.approx([50, 70, 84, 84, 50])
    assert drawn["None"] == [[2, pytest.approx(82.1)]]
    (row,) = reported(run, "chosen-layers*").values()
    assert (row["chosen layer"], row["test"], row["layers that tie with it"]) == ("2", "0.821", "3")
    assert reported(run, "the-models-that-were-tested")["bert"]["what it is"].endswith(
        "at layer 2, because it has the best validation accuracy over all the tasks, in a "
        "tie with layer 3."
    )
    assert "Detected by bert (layer 2, 82.1%)" in reported(run)["mod_noun"]["verdict"]


def test_a_colour_is_never_shared_and_an_anomaly_keeps_its_own():
    usual = task_colours(PAPER_ANOMALIES)
    for others in range(12):
        colours = task_colours([*(f"task{n}" for n in range(others)), "agree_shift", "verb_ob"])
        assert len(set(colours.values())) == len(colours) == (others + 2 if others < 7 else 2)
        assert colours["verb_ob"] == usual["verb_ob"]


def test_the_stress_page_explains_each_test_and_keeps_slices_apart(reported, tmp_path, capsys):
    data = sa.stress.build(config=["negation", "length_mismatch"], out=tmp_path / "data")
    run = sa.stress.run(fooled_by_negation, data=data, out=tmp_path / "run")
    examples = reported(run, "the-stress-tests-with-the-edit-marked")
    assert all(row["what it is"] == TESTS[test].description for test, row in examples.items())
    _, _, before, after = examples["negation"].values()
    assert after.startswith(before[:-1]) and "and false is not true" in after
    verdicts = reported(run, "a-verdict-for-each-stress-test")
    assert list(verdicts) == list(examples)
    assert (
        "hurts fooled_by_negation (down 66.7 points, to 33.3%)" in verdicts["negation"]["verdict"]
    )
    assert "does not clearly affect" in verdicts["length_mismatch"]["verdict"]
    slices = reported(run, "error-rate-by-slice")
    assert slices and set(slices) <= {rule.label for rule in SLICES.values()}
    assert not {name.replace(" ", "_") for name in slices} & set(TESTS)
    show_results(read_results(run), run)
    assert capsys.readouterr().out.count("───\n") == 1


def test_the_note_on_too_few_rows_does_not_cover_the_published_figures(reported, tmp_path):
    stored = STORED / "stress-results-1"
    rows = reported(stored, "accuracy-beside-naik-et-al-2018")
    (ours,) = result_rows(stored, test="original", metric="accuracy")
    assert rows["<lambda>"]["original ci_low"] == str(ours["ci_low"])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Any figure" in manifest(stored)["notes"][0] and "Any figure" not in page
    assert "marked “too few” rests on fewer than 10 premises" in page and "[too few]" in page
    assert "too few" not in page.partition("Nie &amp; Bansal</td>")[2].partition("</table>")[0]
    assert "<h2>Detection</h2>" not in page


def test_the_terminal_has_the_saved_figures_and_the_general_probe(full_run, capsys):
    show_results(read_results(full_run), full_run)
    printed = capsys.readouterr().out
    assert printed.count("───\n") == 2 and "demo data" in printed
    (clean,) = result_rows(
        full_run, analysis="general", encoder="bow", seed=None, test="clean", subset="calibrated"
    )
    assert re.search(rf"bow +sentence +– .* {100 * clean['value']:.1f} \[", printed)
    for m in result_rows(
        full_run, analysis="detection", metric="accuracy", encoder="bow", seed=None
    ):
        shown = f"{100 * m['value']:.1f} [{100 * m['ci_low']:.1f}, {100 * m['ci_high']:.1f}]"
        assert re.search(rf"{m['test']} +bow +– +{m['n']} +{re.escape(shown)}", printed)


def test_the_commands_on_the_page_build_the_same_data(tmp_path, monkeypatch, cli, reported):
    monkeypatch.chdir(tmp_path)
    lines = ["A title", "id,my text", *(f'{n},"{s}"' for n, s in enumerate(SENTENCES[:330]))]
    (tmp_path / "-my corpus.csv").write_text("\n".join(lines), encoding="utf-16")
    halves = (f"{text}\t{text[::-1]}" for text in SENTENCES[-20:])
    (tmp_path / "pairs.tsv").write_text("\n".join(["yes\tno", *halves]), encoding="utf-8")
    reading = {"column": "my text", "encoding": "utf-16", "skip_lines": 1}
    options = {"anomaly": "agree_shift", "split_sizes": [0.6, 0.2, 0.2], "seed": 3, "max_edits": 1}
    sa.build("-my corpus.csv", out="built", **reading, **options)
    sa.import_pairs("pairs.tsv", good="yes", bad="no", out="imported")
    sa.stress.build(config="negation", tautology="red is not green", max_rows=30, out="stressed")
    runs = [
        sa.probe("bow", data="built", test="imported", probe="logreg", analysis="test_set"),
        sa.stress.run(fooled_by_negation, data="stressed"),
    ]
    assert list(reported(runs)) == ["agree_shift"]
    before = {name: stored_rows(name) for name in ("built", "imported", "stressed")}
    for name in before:
        shutil.rmtree(name)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for command in re.findall(r'<pre class="build">(.*?)</pre>', page):
        assert cli(*shlex.split(html.unescape(command))[1:])[0] == 0
    assert {name: stored_rows(name) for name in before} == before
