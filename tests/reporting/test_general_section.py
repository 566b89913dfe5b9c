"""What the report and the terminal say of the general probe, on made-up answers."""

from dataclasses import replace

import pytest
from report_support import answered_run, figure, right, told

from syntactic_anomalies.reporting.elements import cell_text
from syntactic_anomalies.reporting.probes.general import AT_THRESHOLD, word_section
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.reporting.terminal import terminal_tables
from syntactic_anomalies.reporting.writing import sections_of
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.measurements import pick
from syntactic_anomalies.results.storage import read_results, read_runs
from syntactic_anomalies.results.verdicts import is_above
from syntactic_anomalies.scoring.thresholds import DEFAULT_RATE

OWN = {("detection", "m", 4, "a"): right(0.9), ("detection", "m", 4, "b"): right(0.8)}
GENERAL = {("general", "m", 2, "a"): right(0.7), ("general", "m", 2, "b"): right(0.795)}


def rates(found, analysis="general", train="a+b", layer=2):
    """Every task has 9% of its normal halves flagged, and the clean sentences 4%."""
    rows = [(task, "detection_rate", "calibrated", value) for task, value in found.items()]
    rows += [(task, "false_positive_rate", "calibrated", 0.09) for task in found]
    rows.append(("clean", "false_positive_rate", "calibrated", 0.04))
    uncalibrated = ["clean"] if analysis == "general" else found
    rows += [(test, "false_positive_rate", "all", 0.3) for test in uncalibrated]
    return [
        figure(value, "m", test, analysis, layer, metric=metric, subset=subset) | {"train": train}
        for test, metric, subset, value in rows
    ]


def studies_of(*folders):
    return Studies.of(compared_and_judged(read_runs(folders)))


def texts(table):
    return [list(map(cell_text, row)) for row in table.rows]


def test_the_answer_has_the_tested_differences_other_data_and_the_threshold(tmp_path):
    others = {("general", "m", 2, f"t{n}"): right(s) for n, s in enumerate((0.7, 0.5, 0.3))}
    run = answered_run(tmp_path / "a", OWN | GENERAL | others, more=rates({"a": 0.2, "b": 0.6}))
    opening, findings = told(run)
    assert findings["General probe"] == [
        "Yes: the general probe on m at layer 2 is clearly above chance on 2 of 2 tasks, with an "
        "accuracy of 70.0% to 79.5%. Against each task's own probe, in points, it is lower on a "
        "(-20.0); not clearly different on b (-0.5).",
        "It is clearly above chance on 1 of 3 imported test sets, and clearly below it on t2 "
        "(accuracy 30.0% to 70.0%, pair accuracy 30.0% to 70.0%).",
        "At the threshold for 5% false alarms, it flags from 20.0% (a) to 60.0% (b) of the broken "
        "sentences, and 4.0% [1.0, 7.0] of held-out clean sentences.",
    ]
    assert AT_THRESHOLD.startswith(f"{DEFAULT_RATE:.0%} ")
    terminal = texts(terminal_tables(studies_of(run))[1])
    assert terminal == [["m", "sentence", "2", "70.0 to 79.5", "20.0 to 60.0", "4.0"]]
    opening_without, without = told(answered_run(tmp_path / "b", OWN))
    del findings["General probe"], findings["Significance"], without["Significance"]
    assert (opening, findings) == (opening_without, without)


def test_one_seed_claims_no_difference_and_no_clean_text_no_rate(tmp_path):
    first, last = told(answered_run(tmp_path / "a", OWN | GENERAL, probe="mlp"))[1]["General probe"]
    assert "lower, but with only one seed, on a (-20.0)" in first
    assert last.startswith("The run lacked the clean text")


def test_with_one_task_only_the_threshold_is_new_and_no_test_counts_twice(tmp_path):
    own = {("detection", "m", 4, "a"): right(0.9)}
    answers, more = own | {("general", "m", 4, "a"): right(0.9)}, rates({"a": 0.2}, train="a")
    run = answered_run(tmp_path / "a", answers, more=more)
    findings = told(run)[1]
    assert findings.pop("General probe") == [
        "With one task, the general probe on m at layer 4 is that task's own probe.",
        "At the threshold for 5% false alarms, it flags 20.0% of the broken sentences, and "
        "4.0% [1.0, 7.0] of held-out clean sentences.",
    ]
    assert findings == told(answered_run(tmp_path / "b", own))[1]
    # `score` reads this verdict.
    assert is_above(
        pick(studies_of(run).runs[0].measurements, analysis="general", metric="accuracy")
    )


@pytest.mark.parametrize("runs", [1, 2])
def test_the_answer_is_about_the_best_encoder_and_the_others_are_folded(tmp_path, runs):
    answers = {
        (analysis, name, layer, task): right(share)
        for name, layer, share in (("l", None, 0.6), ("m", 4, 0.9), ("n", 4, 0.7), ("o", 4, 0.8))
        for analysis in ("detection", "general")
        for task in "ab"
    }
    folders = [answered_run(tmp_path / f"run{n}", answers) for n in range(runs)]
    (section,) = (s for s in sections_of(studies_of(*folders)) if s.title == "General probe")
    assert section.answer[0].startswith("Yes: the general probe on m ")
    assert len(section.parts) == 4 * runs and "layer" not in section.parts[-1].findings[0]


def test_the_word_probe_is_set_beside_each_tasks_own_without_a_verdict(tmp_path):
    more = rates({"a": 0.2, "b": 0.6}, "general_localization")
    for task, own, general in (("a", 0.8, 0.5), ("b", 0.7, 0.6)):
        more.append(figure(own, "m", task, "localization", metric="f1"))
        f1 = figure(general, "m", task, "general_localization", 2, metric="f1")
        more.append(f1 | {"train": "a+b"})
    run = read_results(answered_run(tmp_path / "a", OWN))
    run.manifest["encoders"]["m"] |= {
        "localization": {"layers": {"a": 4, "b": 4}},
        "general_localization": {"layer": 2},
    }
    judged = compared_and_judged([replace(run, measurements=run.measurements + more)])
    section = word_section(Studies.of(judged).encoders)
    assert section.findings[0] == (
        "On the tasks, the general word probe on m at layer 2 has an F1 of 50.0% to 60.0%. Their "
        "own word probes have 70.0% to 80.0%. No difference was tested."
    )
    overview, by_task = (table for table in section.every_element() if table.rows)
    assert texts(overview) == [["m", "layer 2", "20.0", "60.0", "4.0"]]
    assert texts(by_task)[0] == ["a", "50.0", "80.0", "20.0", "9.0"]
