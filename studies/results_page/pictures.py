"""The plots. Each is saved under its title."""

from itertools import chain

from results_page import (
    benchmark_tables,
    intervention_tables,
    stress_tables,
    training_tables,
    word_tables,
)
from results_page.figures import MAIN, SOURCES, all_encoders, by_task, layer_curves
from syntactic_anomalies.anomalies import PAPER_ANOMALIES as TASKS
from syntactic_anomalies.reporting import plots
from syntactic_anomalies.results.measurements import distinct, pick, select


def detection():
    series = {name: by_task(figures, "detection") for name, figures in all_encoders().items()}
    return plots.bars("detection", TASKS, series, axis="accuracy (%)", chance=0.5)


def transfer():
    figures = all_encoders()[MAIN]
    grid = {source: by_task(figures, "transfer", train=source) for source in (*TASKS, *SOURCES)}
    axes = ("trained on", "tested on")
    return plots.heat_map("transfer", grid, TASKS, axes_titles=axes, floor=0.5)


def layers():
    curves = layer_curves()
    steps = distinct(curves[TASKS[0]], "layer")
    return plots.curves("layers", steps, curves, step_axis=f"layer of {MAIN}")


def words():
    curves = word_tables.f1_curves()
    steps, axes = distinct(curves[TASKS[0]], "layer"), {"axis": "word F1 (%)", "chance": None}
    return plots.curves("words", steps, curves, step_axis="layer of bert-base-cased", **axes)


def training(analysis, axis):
    curves = training_tables.curves(analysis)
    steps = distinct(curves[TASKS[0]], "step")
    return plots.curves(f"training-{analysis}", steps, curves, step_axis="step", axis=axis)


def stress():
    by_model = {
        title: select(figures, metric="accuracy")
        for title, figures in stress_tables.columns().items()
    }
    tests = distinct([figure for figures in by_model.values() for figure in figures], "test")
    series = {title: [pick(own, test=test) for test in tests] for title, own in by_model.items()}
    return plots.bars("stress", tests, series, axis="accuracy (%)", chance=1 / 3)


def benchmarks():
    lines = benchmark_tables.lines()
    series = {model: [own[model] for own in lines.values()] for model in next(iter(lines.values()))}
    series["people"] = list(map(benchmark_tables.people, lines.values()))
    return plots.dots("benchmarks", list(lines), series, axis="pair accuracy (%)", chance=0.5)


def drawn():
    by_step = training("detection", "accuracy (%)"), training("preference", "pair accuracy (%)")
    several = detection(), layers(), words(), *by_step, benchmarks(), stress()
    return [transfer(), *chain(*several), *intervention_tables.maps()]
