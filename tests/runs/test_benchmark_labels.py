"""A line of the table of phenomena is never taken for another."""

from syntactic_anomalies.corpus import read_tables
from syntactic_anomalies.results.benchmarks.phenomena import Line, benchmarks_of
from syntactic_anomalies.results.benchmarks.published import with_published


def whole_benchmarks(folder, tasks):
    return benchmarks_of({"dataset": {"tasks": tasks}, "settings": {"data": folder}}, list(tasks))


def test_other_tasks_in_a_folder_named_for_the_benchmark_get_a_label_of_their_own():
    found = whole_benchmarks("data/BLiMP", {"passive_1": {"benchmark": "BLiMP"}, "hypernym": {}})
    assert [each.label for each in found] == ["BLiMP", "BLiMP (other tasks)"]


def test_a_whole_benchmarks_published_figure_is_not_given_to_one_phenomenon(tmp_path):
    (file := tmp_path / "paper.csv").write_text("model,overall,aspect\nA,90,\nB,80,70\n")
    for benchmark, expected in (("RuBLiMP", {"B": 0.7}), (None, {"A": 0.9, "B": 0.7})):
        (whole,) = whole_benchmarks("ru", {"t": {"benchmark": benchmark, "phenomenon": "aspect"}})
        lines = [Line(part, {}, None) for part in whole.parts()]
        (line,) = with_published(lines, read_tables([file]))
        assert {model: own.value for model, own in line.published.items()} == expected
