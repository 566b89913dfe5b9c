"""The rule behind a report's findings, on made-up answers."""

import html
import json
import shutil

import numpy as np
import pytest
from report_support import answered_run, figure, made_up_run, preferred_run, right, told
from scipy import stats
from support import ROOT

import syntactic_anomalies as sa
from syntactic_anomalies.reporting.probes import controls
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.findings import compared_and_judged, judged
from syntactic_anomalies.results.measurements import key_of, pick, select
from syntactic_anomalies.results.storage import read_results, read_runs
from syntactic_anomalies.scoring.significance import approximate_p_value, holm

PAIRS = np.arange(80).repeat(2)


def half_right(extra):
    """One sentence of each pair is right, and in `extra` pairs both are."""
    return (np.arange(160) % 2 == 0) | (extra > PAIRS)


def run_of(out, answers, **settings):
    """`answers[encoder][task]` says which sentences were right."""
    cells = {("detection", e, 4, t): own[t] for e, own in answers.items() for t in own}
    return answered_run(out, cells, **settings)


def judged_rows(*folders):
    return compared_and_judged(read_runs(folders)).runs[0].measurements


def change_in(*folders, analysis="comparison", **fields):
    return pick(judged_rows(*folders), analysis=analysis, metric="accuracy_change", **fields)


def test_the_prose_goes_by_the_p_value_in_the_table(tmp_path):
    close = run_of(tmp_path / "a", {"a": {"task": half_right(64)}, "b": {"task": half_right(60)}})
    assert change_in(close)["verdict"].p_value == pytest.approx(0.125)
    assert told(close)[1]["Encoder against encoder"] == [
        "Not clearly: against b, the accuracy of a is not clearly different on task (+2.5)."
    ]
    far = run_of(tmp_path / "b", {"b": {"task": half_right(60)}, "a": {"task": half_right(72)}})
    assert told(far)[1]["Encoder against encoder"] == [
        "Yes: against b, the accuracy of a is higher on task (+7.5)."
    ]


def test_a_finding_allows_for_its_own_runs_tests_and_for_no_others(tmp_path):
    lucky, others = {"lucky": half_right(9)}, {f"task{n}": half_right(0) for n in range(71)}
    alone, crowded = (
        run_of(tmp_path / "a", {"a": lucky}),
        run_of(tmp_path / "b", {"b": lucky | others}),
    )
    assert "detects lucky" in told(alone)[1]["Detection"][0]
    assert "detects" not in told(crowded)[1]["Detection"][0]

    def verdicts(*folders):
        return {key_of(m): m.get("verdict") for m in judged_rows(*folders)}

    assert verdicts(alone, crowded) == verdicts(alone)
    assert verdicts(crowded, alone) == verdicts(crowded)


def test_noise_gives_no_finding_in_95_percent_of_runs(tmp_path):
    random, adjusted, unadjusted = np.random.default_rng(0), [], []
    for number in range(40):
        noise = {e: {f"task{n}": random.random(160) < 0.5 for n in range(4)} for e in "ab"}
        tested = [m for m in judged_rows(run_of(tmp_path / str(number), noise)) if "verdict" in m]
        adjusted.append(any(m["verdict"].sign for m in tested))
        unadjusted.append(any(not m["ci_low"] <= m["verdict"].null <= m["ci_high"] for m in tested))
    assert np.mean(adjusted) <= 0.05 and np.mean(unadjusted) > 0.25


@pytest.mark.parametrize("their_seeds", [1, 2, 3])
def test_a_difference_within_the_spread_of_seeds_is_no_finding(their_seeds, tmp_path):
    ours = [half_right(extra) for extra in (30, 50, 76)]
    theirs = [half_right(30 + seed) for seed in range(their_seeds)]
    runs = [
        run_of(tmp_path / n, {n: {"task": a}}, seeds=len(a))
        for n, a in (("a", ours), ("b", theirs))
    ]
    change, p_value = compared_and_judged(read_runs(runs)).across_runs.measurements
    assert change["value"] == pytest.approx(np.mean(ours) - np.mean(theirs))
    assert change["ci_low"] < 0 and p_value["value"] > 0.1


def test_one_seed_of_an_mlp_gives_no_claim_about_encoders_controls_or_tasks(tmp_path):
    shares = {
        ("detection", "a", 4, "x"): 0.95,
        ("detection", "a", 4, "y"): 0.75,
        ("detection", "b", 4, "x"): 0.7,
        ("detection", "b", 4, "y"): 0.5,
        ("random_weights", "a", 4, "x"): 0.6,
    }
    once = answered_run(tmp_path / "once", {k: right(v) for k, v in shares.items()}, probe="mlp")
    changes = select(judged_rows(once), metric="accuracy_change")
    assert len(changes) == 5 and {m["verdict"][3:] for m in changes} == {(0, 1)}
    opening, sections = told(once)
    assert "clearly better" not in " ".join(opening) and "--seeds 5" in opening[-1]
    for title in ("Controls", "Encoder against encoder", "Task against task"):
        assert sections[title][0].startswith("Perhaps, but one seed cannot tell")

    repeated = {k: [right(v + 0.005 * seed) for seed in range(5)] for k, v in shares.items()}
    often = answered_run(tmp_path / "often", repeated, probe="mlp", seeds=5)
    assert {m["verdict"].sign for m in select(judged_rows(often), metric="accuracy_change")} == {1}
    across = compared_and_judged(read_runs([often, once])).across_runs.measurements
    assert not any(m["verdict"].sign for m in select(across, metric="accuracy_change"))


def test_the_encoder_is_tested_against_each_control_at_the_chosen_layer(tmp_path):
    answers = {
        ("detection", "bert", 2, "x"): right(0.615, draw=1),
        ("detection", "bert", 4, "x"): right(0.9),
        ("random_weights", "bert", 2, "x"): right(0.4, draw=2),
        ("random_weights", "bert", 4, "x"): right(0.89),
        ("surface_baseline", None, None, "x"): right(0.585, draw=3),
    }
    run = answered_run(tmp_path / "run", answers, {("bert", 2, "x"): 0.8, ("bert", 4, "x"): 0.7})
    untrained, surface = (
        change_in(run, analysis="control_comparison", versus=name)
        for name in ("random_weights", "surface_baseline")
    )
    assert (untrained["layer"], untrained["value"]) == (2, pytest.approx(0.215))
    assert untrained["verdict"].sign == 1 and surface["verdict"].p_value > 0.3
    opening, sections = told(run)
    assert opening[1].startswith("At layer 2, chosen on validation, bert reached accuracy 61.5%")
    assert opening[3] == "But on x, its 61.5% is not clearly better than surface features (58.5%)."
    assert sections["Controls"][0].startswith("Not clearly: on x, bert (layer 2) gets 61.5%")
    (part,) = controls.section(Studies.of(compared_and_judged(read_runs([run])))).parts
    bars = part.elements[0].draw({}).axes[0].patches
    assert [bar.get_width() for bar in bars] == pytest.approx([61.5, 40, 58.5])


def test_the_opening_says_where_the_best_encoder_is_worse_and_keeps_to_its_run(tmp_path):
    ours, theirs = {"x": 0.95, "y": 0.7, "z": 0.5}, {"x": 0.55, "y": 0.85, "z": 0.505}
    answers = {"a": ours, "b": theirs, "c": dict.fromkeys(ours, 0.68)}
    answers = {e: {task: right(own[task]) for task in own} for e, own in answers.items()}
    other = run_of(tmp_path / "mlp", {"c": answers.pop("c")}, probe="mlp")
    run = run_of(tmp_path / "run", answers)
    assert told(run)[0][2] == (
        "It is clearly above chance on every task but z, and clearly better than b on x alone, "
        "but clearly worse than b on y."
    )
    assert told(run, other)[0][1:] == told(run)[0][1:]
    once = run_of(tmp_path / "once", answers, probe="mlp")
    assert "perhaps better than b on x alone, but perhaps worse than b on y." in told(once)[0][2]


def test_the_opening_names_a_loss_to_any_encoder_of_the_run(tmp_path):
    shares = {"a": (0.95, 0.6), "b": (0.93, 0.6), "c": (0.55, 0.9)}
    answers = {name: {"x": right(x), "y": right(y)} for name, (x, y) in shares.items()}
    opening, _ = told(run_of(tmp_path / "run", answers))
    assert "a, the most accurate on average, did best" in opening[1]
    assert opening[2].endswith("b on x alone, but clearly worse than c on y.")


def test_models_are_ranked_only_by_the_tasks_that_all_share(tmp_path):
    few = run_of(tmp_path / "few", {"good": {"hard": right(0.8)}})
    many = run_of(tmp_path / "many", {"weak": {"hard": right(0.7), "easy": right(1)}})
    opening, _ = told(many, few)
    assert "each of their tasks (2 in all)" in opening[0] and "good reached" in opening[1]
    assert "good was on 1, and the models are ranked only by hard" in opening[3]


def test_a_lead_on_the_shared_tasks_is_not_called_the_highest_mean(tmp_path):
    shares = {"a": (0.9, 0.5), "b": (0.85, 0.9), "c": (0.6, 0.6)}
    run = run_of(
        tmp_path / "run", {n: {"x": right(x), "y": right(y)} for n, (x, y) in shares.items()}
    )
    opening, _ = told(run, run_of(tmp_path / "one", {"d": {"x": right(0.7)}}))
    assert opening[1].startswith("At layer 4, a did best")

    def pairs(task, hard):
        words = [task] * hard + ["is"] * (100 - hard)
        return [(f"{task}s {n} {word}.", f"{task}s {n} be.") for n, word in enumerate(words)]

    tasks = {"x": pairs("x", 5), "y": pairs("y", 60)}
    both = preferred_run(tmp_path / "both", tasks, {"a": {"be": 2, "y": 3}, "b": {"be": 2, "x": 3}})
    third = preferred_run(tmp_path / "third", {"x": tasks["x"]}, {"c": {"be": 0.5}})
    standing = told(both, third)[0][1]
    assert standing.startswith("a has a mean pair accuracy of 70.0%")
    assert standing.endswith("and is clearly worse than b (97.5%).")


def test_an_accuracy_at_a_high_chance_rate_is_not_the_best(tmp_path):
    figures = [figure(0.9, "bert", "skewed"), figure(0.85, "bert", "even")]
    run = made_up_run(tmp_path / "run", figures, majority_rates={"skewed": 0.89})
    assert "against chance, best on even" in told(run)[0][1]


def test_a_stored_p_value_at_the_end_of_sampling_does_not_hide_a_finding(tmp_path):
    figures = [figure(0.9, "bert", f"task{n}") for n in range(600)]
    floor = {"metric": "p_value", "versus": "chance", "value": 1 / 10_001, "ci_low": None}
    run = read_results(made_up_run(tmp_path / "run", [*figures, figures[0] | floor]))
    assert judged([run]).runs[0].measurements[0]["verdict"].sign == 1


def test_encoders_are_compared_at_their_chosen_layers(tmp_path):
    shares = {("a", 2, "x"): 0.9, ("a", 4, "x"): 0.6, ("b", 2, "x"): 0.5, ("b", 4, "x"): 0.75}
    answers = {("detection", *place): right(share) for place, share in shares.items()}
    run = answered_run(tmp_path / "run", answers, validation=shares)
    assert change_in(run, subset="chosen_layer")["value"] == pytest.approx(0.15)
    assert "a is higher on x (+15.0)" in told(run)[1]["Encoder against encoder"][0]


def test_of_many_tasks_only_the_ends_are_compared_and_every_pair_counts(tmp_path):
    tasks = {f"task{n}": right(0.6 + 0.03 * n, draw=n) for n in range(12)}
    rows = judged_rows(run_of(tmp_path / "run", {"a": tasks}))
    changes = select(rows, analysis="task_comparison", metric="accuracy_change")
    assert len(changes) == 21 and all(
        {"task0", "task11"} & {m["test"], m["versus"]} for m in changes
    )
    first = min((m["verdict"] for m in changes), key=lambda verdict: verdict.p_value)
    assert first.adjusted_p_value == pytest.approx(2 * 66 * first.p_value) and first.sign == -1


def test_language_models_are_compared_within_a_run_and_across_runs(tmp_path):
    def pairs(task):
        return [
            (f"The {task} {n} {'are' if n < 30 else 'is'} here.", f"The {task} {n} be here.")
            for n in range(100)
        ]

    tasks = {"cats": pairs("cats"), "dogs": pairs("dogs")}
    models = {"weak": {"be": 2, "are": 3}, "strong": {"be": 2}}
    both = preferred_run(tmp_path / "both", tasks, models)
    apart = [preferred_run(tmp_path / name, tasks, {name: models[name]}) for name in models]
    for opening, sections in (told(both), told(*apart)):
        assert opening[1].startswith(
            "strong is clearly the better model: the mean pair accuracy is 100.0% for strong and "
            "70.0% for weak, a difference of +30.0 points [+23."
        )
        assert sections["Model against model"][0].endswith(
            "higher on cats (+30.0) and dogs (+30.0)."
        )
    change = select(judged_rows(both), analysis="comparison", test="cats")
    assert change[1]["value"] == pytest.approx(stats.binomtest(0, 30).pvalue)
    twin = preferred_run(tmp_path / "twin", tasks, {"twin": models["strong"]})
    assert told(both, twin)[0][1].startswith("strong shares the highest mean pair accuracy")
    other = preferred_run(tmp_path / "other", {"cats": pairs("rats")}, {"third": {}})
    assert "different cats sentences" in told(apart[0], other)[1]["Model against model"][0]


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.6]).tolist() == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_the_approximate_p_value_is_near_the_exact_one():
    error = np.sqrt(0.25 / 100)
    assert approximate_p_value(0.13, error, 200) == pytest.approx(
        stats.binomtest(63, 100).pvalue, rel=0.1
    )


def test_results_without_p_values_still_have_findings(tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/probe-results-1", tmp_path / "old")
    rows = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
    (row,) = (row for row in rows if row["analysis"] == "detection")
    row |= {"value": 0.9, "ci_low": 0.8, "ci_high": 0.97}
    rows.append(row | {"analysis": "permuted_labels", "value": 0.7, "ci_low": 0.6})
    (folder / "results.jsonl").write_text("\n".join(map(json.dumps, rows)))
    page = html.unescape(sa.report(folder, out=tmp_path).read_text(encoding="utf-8"))
    assert "bow detects agree_shift (90.0%)" in page
    assert "Its intervals are from an earlier version" in page
    assert "too few to judge by" in page and "distrust the run" not in page
