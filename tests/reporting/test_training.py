"""The report on checkpoints, from made-up curves whose answer is known."""

from dataclasses import asdict

from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.reporting.series import all_series
from syntactic_anomalies.reporting.training import training_sections
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.upgrading import upgraded


def run_of(curves, layers=(2,)):
    """`curves` has the accuracy of each task by step."""
    rows, models = [], {}
    for task, curve in curves.items():
        for step, value in curve.items():
            view = {"layer": layers[-1], "pooling": "mean"}
            models[f"lm@{step}"] = {"series": "lm", "step": step, "main_view": view}
            for layer in layers:
                place = {"encoder": f"lm@{step}", "step": step, "layer": layer, "test": task}
                key = Key(analysis="detection", pooling="mean", seed=0, **place)
                interval = {"ci_low": value - 0.03, "ci_high": value + 0.03}
                rows.append(asdict(key) | {"value": value, "n": 1000} | interval)
    manifest = upgraded({"package": "", "settings": {}, "encoders": models, "notes": []})
    return judged([Results(manifest, rows)]).runs


def test_a_task_stays_above_chance_only_after_its_last_lapse():
    steps = (1000, 50, 200, 0)
    accuracies = {
        "late": (0.9, 0.9, 0.51, 0.5),
        "steady": (0.9, 0.7, 0.8, 0.5),
        "always": (0.9, 0.9, 0.9, 0.9),
        "lost": (0.5, 0.9, 0.9, 0.9),
        "below": (0.1, 0.1, 0.1, 0.1),
    }
    curves = {task: dict(zip(steps, values, strict=True)) for task, values in accuracies.items()}
    section, *_ = training_sections(list(all_series(run_of(curves))))
    assert [row[2] for row in section.elements[0].rows] == [1000, 50, 0, None, None]
    assert section.findings[0] == (
        "In lm, detection at layer 2 stays above chance from step 0 (the first checkpoint) for "
        "always; from "
        "step 50 for steady; from step 1,000 (the last checkpoint) for late. It is not clearly "
        "above chance at the last checkpoint for lost and below. It had been above chance "
        "before, with a lapse, for late (first at step 50) and lost (first at step 0)."
    )
    assert "not learned in this training" in section.findings[1]


def test_pythias_steps_make_one_curve_and_one_map_and_only_the_curve_is_tested():
    steps = [0, *(2**n for n in range(10)), *range(1000, 144_000, 1000)]
    runs = run_of({"verb_ob": dict.fromkeys(steps, 0.8)}, layers=range(7))
    assert sum("verdict" in m for m in runs[0].measurements) == len(steps) + 6
    section, *_ = training_sections(list(all_series(runs)))
    plots = (e for e in section.every_element() if isinstance(e, Plot))
    curve, layers = (plot.draw({"verb_ob": "blue"}).axes[0] for plot in plots)
    assert curve.get_xscale() == "symlog" and list(curve.lines[0].get_xdata()) == steps
    assert -1 < curve.get_xlim()[0] < 0
    assert layers.collections[0].get_array().shape == (7, 154) and len(layers.get_xticks()) <= 12
