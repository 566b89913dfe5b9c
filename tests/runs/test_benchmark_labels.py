"""A line of the table of phenomena is never taken for another."""

from syntactic_anomalies.results.benchmarks.phenomena import benchmarks_of


def whole_benchmarks(folder, tasks):
    return benchmarks_of({"dataset": {"tasks": tasks}, "settings": {"data": folder}}, list(tasks))


def test_other_tasks_in_a_folder_named_for_the_benchmark_get_a_label_of_their_own():
    found = whole_benchmarks("data/BLiMP", {"passive_1": {"benchmark": "BLiMP"}, "hypernym": {}})
    assert [each.label for each in found] == ["BLiMP", "BLiMP (other tasks)"]
