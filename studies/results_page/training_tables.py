"""The small language model, through its training."""

from results_page.figures import full, run
from syntactic_anomalies.anomalies import PAPER_ANOMALIES as TASKS
from syntactic_anomalies.results.measurements import select
from syntactic_anomalies.results.verdicts import Verdict, first_above, stays_above_from

METRICS = {"detection": "accuracy", "preference": "pair_accuracy"}


def curves(analysis, metric=None):
    """By task, the figures of each step in order. Probes are those of the last layer."""
    own = select(run("training"), analysis=analysis, metric=metric or METRICS[analysis])
    own = select(own, layer=max(own, key=lambda figure: figure["layer"] or 0)["layer"])
    return {task: sorted(select(own, test=task), key=lambda f: f["step"]) for task in TASKS}


def step_of(find, curve):
    place = find([f | {"verdict": Verdict(0.5, 0, 0, f["sign"])} for f in curve])
    return "–" if place is None else f"{curve[place]['step']:,}"


def training():
    yield ["", *TASKS]
    for analysis, title in (("detection", "Probe's accuracy"), ("preference", "Preference")):
        found = curves(analysis).values()
        yield [f"**{title}** at step 0", *(full(curve[0]) for curve in found)]
        yield ["First above chance at step", *(step_of(first_above, c) for c in found)]
        yield ["Stays above chance from step", *(step_of(stays_above_from, c) for c in found)]
        yield ["At the last step", *(full(curve[-1]) for curve in found)]
    ranked = curves("detection", "pair_accuracy").values()
    yield ["**Probe's pair accuracy** at the last step", *(full(curve[-1]) for curve in ranked)]


TABLES = (training,)
