import pytest
from support import by_heart, result_rows, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.catalogue import ANALYSES
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.results.layers import chosen_views
from syntactic_anomalies.results.measurements import COMPARISONS
from syntactic_anomalies.results.storage import read_results

# The full run has none of the last four, so other files test them.
APART = ("detection", "preference", "test_set", "localization", "language_transfer")


@pytest.mark.parametrize(
    "name",
    [n for n in ANALYSES if n not in APART],
)
def test_an_analysis_alone_gives_its_rows_of_a_full_run(
    name, full_run, dataset, tiny_model, tmp_path, monkeypatch
):
    monkeypatch.setattr("syntactic_anomalies.reporting.exports.drawn", lambda *_: b"<svg/>")
    options = {"surprisal": tiny_model("gpt2")} if name == "surprisal" else {}
    encoders = [tiny_model()] if name == "random_weights" else ["bow"]
    encoders += [tiny_model()] if name in ("comparison", "control_comparison") else []
    picked = [name, "general"] if name == "general_comparison" else [name]
    out = sa.probe(
        encoders, data=dataset, probe="logreg", analysis=picked, out=tmp_path / "out", **options
    )
    beside = {"preference"} if name == "surprisal" else set(picked)
    assert {row["analysis"] for row in result_rows(out)} == {"detection", name, *beside}
    if name not in COMPARISONS:  # They average over the seeds, of which the full run has two.
        expected = result_rows(full_run, analysis=name, seed=0)
        assert all(row in expected for row in result_rows(out, analysis=name))


def test_only_what_the_analyses_need_is_encoded(dataset, tmp_path, no_report):
    seen = set()
    options = {"config": "verb_ob", "probe": "logreg", "analysis": "transfer"}
    sa.probe(
        lambda batch: seen.update(batch) or by_heart(batch),
        data=dataset,
        out=tmp_path / "out",
        **options,
    )
    rows = stored_rows(dataset)
    own = {
        row["sentence"] for (name, _), found in rows.items() if name == "verb_ob" for row in found
    }
    assert own < seen and len(seen - own) == 1  # The reference sentence.


@pytest.mark.parametrize(
    ("analyses", "of_task", "of_clean"),
    [
        (["false_positives"], False, False),
        (["content_only", "general"], True, False),
        (["content_only", "false_positives"], True, True),
    ],
)
def test_content_words_are_encoded_only_if_asked_for(
    analyses, of_task, of_clean, dataset, tmp_path, no_report
):
    seen, form, rows = set(), "verb_ob_content_only", stored_rows(dataset)
    options = {"config": "verb_ob", "probe": "logreg", "analysis": analyses}
    out = sa.probe(
        lambda batch: seen.update(batch) or by_heart(batch),
        data=dataset,
        out=tmp_path / "out",
        **options,
    )
    assert ({row["sentence"] for row in rows[form, "train"]} <= seen) == of_task
    assert ({row["content_words"] for row in rows["clean", "test"]} - {""} <= seen) == of_clean
    assert bool(result_rows(out, analysis="false_positives", train=form)) == of_clean


@pytest.mark.parametrize(
    ("name", "cause"), [("transfr", "Did you mean 'transfer'"), ("surprisal", "--surprisal openai")]
)
def test_an_analysis_that_cannot_run_is_refused(name, cause, dataset, tmp_path, cli):
    code, _, error = cli(
        "probe", "--encoder", "bow", "--data", dataset, "--out", tmp_path, "--analysis", name
    )
    assert code == 1 and cause in error


def test_random_weights_are_run_and_tested_at_each_tasks_chosen_layer(
    dataset, tiny_model, tmp_path, monkeypatch, no_report
):
    # The other analyses then run at the last layer alone, so any other layer is a task's own.
    monkeypatch.setattr(
        "syntactic_anomalies.runs.probing.stages.best_view", lambda _: View(2, "mean")
    )
    options = {"probe": "logreg", "layers": "all", "out": tmp_path / "out"}
    analyses = ["random_weights", "control_comparison"]
    out = sa.probe(tiny_model(), data=dataset, analysis=analyses, **options)
    chosen = chosen_views(read_results(out), tiny_model())
    for task, view in chosen.items():
        (trained,), (untrained,) = (
            result_rows(out, analysis=name, metric="accuracy", test=task, **view)
            for name in ("detection", "random_weights")
        )
        change, _ = result_rows(out, analysis="control_comparison", test=task, **view)
        assert change["value"] == pytest.approx(trained["value"] - untrained["value"])
        assert untrained["subset"] == ("all" if view["layer"] == 2 else "chosen_layer")
    assert {view["layer"] for view in chosen.values()} - {2}
