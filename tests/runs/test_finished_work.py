"""Failures, resuming, replacing and appending."""

import pyarrow.parquet as pq
import pytest
from support import by_heart, manifest, result_rows

import syntactic_anomalies as sa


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


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def same_results(one, other):
    tables = [pq.read_table(folder / "predictions.parquet") for folder in (one, other)]
    probes = [[p.read_bytes() for p in sorted(f.glob("probes/*"))] for f in (one, other)]
    assert result_rows(one) == result_rows(other)
    assert tables[0].equals(tables[1]) and probes[0] == probes[1]
    assert manifest(one) == manifest(other)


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

    first = Counting()
    capsys.readouterr()
    out = probe({"first": first, "last": Counting(2)}, **options)
    assert first.seen < 30 and not list(tmp_path.glob("*unfinished*"))
    assert f"Replaced the earlier run in {out} (bow)" in capsys.readouterr().err
    same_results(out, probe({"first": Counting(), "last": Counting(2)}, "unbroken", **options))


@pytest.mark.parametrize("change", ["encoder", "option", "left out"])
def test_finished_work_is_neither_reused_after_a_change_nor_lost(
    probe, tmp_path, change, no_report
):
    with pytest.raises(sa.InputError, match="The same command goes on from there"):
        probe({"first": Counting(), "last": Counting(limit=100, error=sa.InputError)})
    (unfinished,) = tmp_path.glob("results.unfinished-*")
    kept = result_rows(unfinished)
    first = Counting(3 if change == "encoder" else 1)
    name = "other" if change == "left out" else "first"
    probe({name: first}, seeds=2 if change == "option" else 1)
    assert first.seen > 500
    if change == "encoder":
        assert not unfinished.exists()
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
        patch.setattr("syntactic_anomalies.reporting.page.to_svg", lambda plot: 1 / 0)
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


def test_appending_what_does_not_belong_is_refused_before_any_work(probe, no_report):
    out = probe({"mine": Counting()})
    before, other = contents(out), Counting(2)
    with pytest.raises(sa.InputError, match="ran with --seeds 1, and this run has --seeds 2"):
        probe({"other": other}, append=True, seeds=2)
    with pytest.raises(sa.InputError, match="already has results for mine"):
        probe({"mine": other}, append=True)
    assert contents(out) == before and other.seen < 30


def test_appending_on_changed_data_is_refused(probe, tmp_path, no_report):
    (tmp_path / "clean.txt").write_text("The river rose fast.")
    probe(by_heart, clean=tmp_path / "clean.txt")
    (tmp_path / "clean.txt").write_text("The river fell fast.")
    with pytest.raises(sa.InputError, match="other sentences"):
        probe("bow", clean=tmp_path / "clean.txt", append=True)


def test_two_runs_that_append_at_once_lose_nothing(probe, dataset, no_report):
    out = probe("bow")
    options = {"config": ["verb_ob", "agree_shift"], "probe": "logreg", "out": out, "append": True}
    slow = sa.ProbeTrainer({"slow": Counting()}, dataset, **options)
    slow.train()
    probe(by_heart, append=True)
    with pytest.raises(sa.InputError, match="Another run has written"):
        slow.save()
    again = Counting()
    assert list(manifest(probe({"slow": again}, append=True))["encoders"]) == [
        "bow",
        "by_heart",
        "slow",
    ]
    assert again.seen < 30


def test_a_trainer_without_a_folder_keeps_finished_encoders_in_memory(dataset):
    first, last = Counting(), Counting(limit=100)
    trainer = sa.ProbeTrainer({"a": first, "b": last}, dataset, config="verb_ob", probe="logreg")
    with pytest.raises(RuntimeError):
        trainer.train()
    first.seen, last.limit = 0, None
    trainer.train()
    assert first.seen < 30 and trainer.evaluate("a") == trainer.evaluate("b")
