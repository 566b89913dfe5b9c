import pytest
from support import by_heart, result_rows, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.catalogue import ANALYSES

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
    encoders = {"random_weights": [tiny_model()], "comparison": [tiny_model(), "bow"]}.get(
        name, ["bow"]
    )
    out = sa.probe(
        encoders, data=dataset, probe="logreg", analysis=name, out=tmp_path / "out", **options
    )
    beside = {"preference"} if name == "surprisal" else set()
    assert {row["analysis"] for row in result_rows(out)} == {"detection", name, *beside}
    if name != "comparison":  # It averages over the seeds, of which the full run has two.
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
    ("name", "cause"), [("transfr", "Did you mean 'transfer'"), ("surprisal", "--surprisal openai")]
)
def test_an_analysis_that_cannot_run_is_refused(name, cause, dataset, tmp_path, cli):
    code, _, error = cli(
        "probe", "--encoder", "bow", "--data", dataset, "--out", tmp_path, "--analysis", name
    )
    assert code == 1 and cause in error
