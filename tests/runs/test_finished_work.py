"""Failures, resuming, replacing and appending."""

import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
from support import by_heart, contents, manifest, result_rows, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.catalogue import ANALYSES
from syntactic_anomalies.results.measurements import Key


class Counting:
    """An encoder that counts its sentences, and fails once it has seen `limit` of them."""

    def __init__(self, scale=1, limit=None, error=RuntimeError):
        self.scale, self.limit, self.error, self.seen = scale, limit, error, 0

    def __call__(self, batch):
        self.seen += len(batch)
        if self.limit and self.seen > self.limit:
            raise self.error("out of order")
        return [[len(text), self.scale * text.find("e")] for text in batch]


@pytest.fixture
def probe(dataset, tmp_path):
    def run(encoders, out="results", **options):
        options = {"config": ["verb_ob", "agree_shift"], "probe": "logreg"} | options
        return sa.probe(encoders, data=dataset, out=tmp_path / out, **options)

    return run


def same_results(one, other):
    tables = [pq.read_table(folder / "predictions.parquet") for folder in (one, other)]
    probes = [[p.read_bytes() for p in sorted(f.glob("probes/*"))] for f in (one, other)]
    assert result_rows(one) == result_rows(other)
    assert tables[0].equals(tables[1]) and probes[0] == probes[1]
    assert manifest(one) | {"checksum": ""} == manifest(other) | {"checksum": ""}


def test_a_failure_keeps_both_runs_and_the_same_command_goes_on(
    probe, tiny_model, tmp_path, capsys, no_report
):
    earlier = contents(probe("bow"))
    options = {
        "seeds": 2,
        "surprisal": tiny_model("gpt2"),
        "analysis": ["surface_baseline", "comparison"],
    }
    with pytest.raises(RuntimeError, match="out of order") as failure:
        probe({"first": Counting(), "last": Counting(limit=100)}, **options)
    (unfinished,) = tmp_path.glob("results.unfinished-*")
    assert f"first are saved in {unfinished}" in failure.value.__notes__[0]
    assert contents(tmp_path / "results") == earlier
    assert set(sa.load_results(unfinished).query("analysis == 'detection'").encoder) == {"first"}

    capsys.readouterr()
    out = probe({"first": Counting(), "last": Counting(2)}, **options)
    printed = capsys.readouterr().err
    assert "detection with last" in printed and "detection with first" not in printed
    assert f"Replacing the earlier run in {out} (bow)" in printed
    assert f"kept in {out}.replaced-1" in printed and contents(f"{out}.replaced-1") == earlier
    assert not list(tmp_path.glob("*unfinished*"))
    same_results(out, probe({"first": Counting(), "last": Counting(2)}, "unbroken", **options))


@pytest.mark.parametrize("change", ["encoder", "option", "left out"])
def test_finished_work_is_neither_reused_after_a_change_nor_lost(
    probe, dataset, tmp_path, change, no_report, capsys
):
    with pytest.raises(sa.InputError, match="The same command goes on from there"):
        probe({"first": Counting(), "last": Counting(limit=100, error=sa.InputError)})
    (unfinished,) = tmp_path.glob("results.unfinished-*")
    kept = result_rows(unfinished)
    odd_one = stored_rows(dataset)["verb_ob", "train"][7]["sentence"]

    def first(batch):
        changed = [change == "encoder" and text == odd_one for text in batch]
        return np.array(Counting()(batch)) + np.array(changed)[:, None]

    name = "other" if change == "left out" else "first"
    capsys.readouterr()
    probe({name: first}, seeds=2 if change == "option" else 1)
    assert f"detection with {name}" in capsys.readouterr().err
    if change == "encoder":
        assert not unfinished.exists()
        assert result_rows(tmp_path / "results.replaced-1") == kept
    else:
        assert result_rows(unfinished, encoder="first") == kept


def test_an_interrupt_says_where_the_finished_part_lies(probe, tmp_path, capsys):
    with pytest.raises(KeyboardInterrupt):
        probe({"first": by_heart, "last": Counting(limit=100, error=KeyboardInterrupt)})
    (unfinished,) = tmp_path.glob("results.unfinished-*")
    assert f"saved in {unfinished}. The same command" in capsys.readouterr().err
    assert "only the finished part" in sa.report(unfinished, out=tmp_path).read_text(
        encoding="utf-8"
    )


def test_a_failing_report_loses_no_result_and_leaves_no_stale_page(probe, monkeypatch, cli):
    out = probe("bow")
    (out / "notes.txt").write_text("mine")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError) as failure:
        patch.setattr("syntactic_anomalies.reporting.exports.drawn", lambda *_: 1 / 0)
        probe(by_heart)
    assert result_rows(out, encoder="by_heart") and (out / "notes.txt").exists()
    assert not list(out.rglob("*.html")) and not list(out.rglob("*.svg"))
    assert cli(*failure.value.__notes__[0].split("`")[1].split()[1:])[0] == 0
    assert "by_heart detects" in (out / "report.html").read_text(encoding="utf-8")


def test_appending_gives_the_run_of_all_encoders_at_once(probe, tiny_model, no_report):
    options = {"seeds": 2, "controls": True, "config": "verb_ob"}
    probe(tiny_model(), append=True, **options)
    out = probe([tiny_model(), "bow"], append=True, **options)
    same_results(out, probe([tiny_model(), "bow"], "together", **options))
    assert result_rows(out, analysis="comparison")


def test_appending_what_does_not_belong_is_refused(probe, no_report):
    out = probe({"mine": Counting()})
    before, other = contents(out), Counting(2)
    with pytest.raises(sa.InputError, match="ran with --seeds 1, and this run has --seeds 2"):
        probe({"other": other}, append=True, seeds=2)
    assert other.seen == 0
    with pytest.raises(sa.InputError, match="already has results for mine"):
        probe({"mine": other}, append=True)
    assert contents(out) == before


def test_appending_on_changed_data_is_refused(probe, tmp_path, no_report):
    (tmp_path / "clean.txt").write_text("The river rose fast.")
    probe(by_heart, clean=tmp_path / "clean.txt")
    (tmp_path / "clean.txt").write_text("The river fell fast.")
    with pytest.raises(sa.InputError, match="other sentences"):
        probe("bow", clean=tmp_path / "clean.txt", append=True)


def test_the_same_rows_can_be_appended_from_memory(probe, dataset, no_report):
    out = probe("bow", analysis="transfer")
    names = ["verb_ob", "agree_shift"]
    configs = [*names, *(name + "_content_only" for name in names), "clean"]
    tasks = {name: datasets.load_dataset(str(dataset), name) for name in configs}
    built = manifest(out)["dataset"]
    options = {"config": names, "probe": "logreg", "analysis": "transfer"}
    sa.probe(by_heart, data=tasks, out=out, append=True, **options)
    assert list(manifest(out)["encoders"]) == ["bow", "by_heart"]
    assert manifest(out)["dataset"] == built


def test_an_analysis_over_all_encoders_is_redone_on_appending(probe, monkeypatch, no_report):
    def count(study, specs):
        for name in study.detections:
            study.log.add_value(Key(analysis="count", encoder=name), len(study.detections), n=1)

    monkeypatch.setitem(ANALYSES, "count", Analysis(count, needs=Need.PREDICTIONS))
    probe("bow", analysis="count")
    out = probe(by_heart, analysis="count", append=True)
    assert [row["value"] for row in result_rows(out, analysis="count")] == [2, 2]


def test_two_runs_that_append_at_once_lose_nothing(probe, dataset, no_report, capsys):
    out = probe("bow")
    options = {"config": ["verb_ob", "agree_shift"], "probe": "logreg", "out": out, "append": True}
    slow = sa.ProbeTrainer({"slow": Counting()}, dataset, **options)

    def fast(batch):
        if not list(out.parent.glob("*.unfinished-*")):
            slow.train()
        return by_heart(batch)

    probe(fast, append=True)
    with pytest.raises(sa.InputError, match="Another run has written"):
        slow.save()
    capsys.readouterr()
    probe({"slow": Counting()}, append=True)
    assert list(manifest(out)["encoders"]) == ["bow", "fast", "slow"]
    assert "detection with slow" not in capsys.readouterr().err
    assert not list(out.parent.glob("*.unfinished-*"))


def test_a_trainer_without_a_folder_keeps_finished_encoders_in_memory(dataset, tmp_path, capsys):
    encoders = {"a": Counting(), "b": Counting(limit=100)}
    trainer = sa.ProbeTrainer(encoders, dataset, config="verb_ob", probe="logreg")
    with pytest.raises(RuntimeError):
        trainer.train()
    early = trainer.evaluate("a")
    assert set(sa.load_results(trainer.save(tmp_path / "out")).encoder) == {"a"}
    assert not (tmp_path / "out").exists()
    encoders["b"].limit = None
    assert "detection with a" in capsys.readouterr().err
    trainer.train()
    assert "detection with a" not in capsys.readouterr().err
    assert trainer.evaluate("a") == trainer.evaluate("b") == early
    trainer.save(tmp_path / "out")
    assert not list(tmp_path.glob("*.unfinished-*"))


def test_a_trainer_offers_no_figure_that_its_latest_training_has_not_confirmed(dataset):
    encoders = {"a": Counting(), "b": Counting()}
    trainer = sa.ProbeTrainer(encoders, dataset, config="verb_ob", probe="logreg")
    trainer.train()
    encoders["b"].scale, encoders["b"].limit = 2, 1
    with pytest.raises(RuntimeError):
        trainer.train()
    assert trainer.evaluate("a")
    with pytest.raises(sa.InputError, match="Unknown encoder"):
        trainer.evaluate("b")
