"""Swaps beside CausalGym's figures and on real sentences, and the erasure of each anomaly."""

from results_page.figures import TASKS, full, run, short, short_name
from syntactic_anomalies.reporting import plots
from syntactic_anomalies.results.measurements import (
    DAS_CONTROL,
    LATER_WORDS,
    LEACE,
    RANDOM,
    SHUFFLED,
    UNEDITED,
    distinct,
    pick,
    select,
)

DIRECTIONS = {"state": "State", "mean": "Mean", "probe": "Probe", "das": "DAS", RANDOM: "Random"}
# Accuracy, and then the summary of each direction, for pythia-70m in Arora et al. 2024.
PUBLISHED = {
    "filler_gap_obj": (0.86, 3.94, 3.91, 4.02, 9.54, 0.03),
    "npi_any_subj-relc": (0.73, 1.97, 1.83, 1.77, 6.65, 0.01),
}


def _summaries(figures, names):
    own = select(figures, metric="log_odds_ratio", layer=None)
    accuracy = full(pick(figures, metric="accuracy"))
    cells = ((name, short if name == RANDOM else full) for name in names)
    return [accuracy, *(cell(pick(own, probe=name), "bits") for name, cell in cells)]


def _by_model(name):
    return {short_name(m): select(run(name), encoder=m) for m in distinct(run(name), "encoder")}


def causalgym():
    yield ["Task", "Accuracy (%)", *DIRECTIONS.values(), "DAS's control"]
    for task, (accuracy, *ratios) in PUBLISHED.items():
        yield [
            f"`{task}`",
            *_summaries(select(run("causalgym"), test=task), [*DIRECTIONS, DAS_CONTROL]),
        ]
        yield ["*Published*", f"{100 * accuracy:.0f}", *(f"{ratio:.2f}" for ratio in ratios), "–"]


def swap_summaries():
    names = {name: title for name, title in DIRECTIONS.items() if name != "das"}
    yield ["Model", "Accuracy (%)", "The whole text", *names.values()]
    for model, figures in _by_model("swaps").items():
        yield [model, *_summaries(figures, ["text", *names])]


def maps():
    for model, figures in _by_model("swaps").items():
        cells = [figure for figure in figures if figure["layer"]]
        layers, positions = distinct(cells, "layer"), distinct(cells, "subset")

        def grid(name, metric, cells=cells, layers=layers, positions=positions):
            own = select(cells, probe=name, metric=metric)
            framed = [
                (positions.index(f["subset"]), layers.index(f["layer"])) for f in own if f["chosen"]
            ]
            rows = [[pick(own, layer=n, subset=at) for n in layers] for at in positions]
            return plots.Grid(rows, framed if metric == "log_odds_ratio" else ())

        yield from plots.effect_maps(
            f"swaps-{model}",
            {
                f"{model}: swapping the whole state": grid("state", "log_odds_ratio"),
                "Swapping the probe's direction": grid("probe", "log_odds_ratio"),
            },
            positions,
            list(map(str, layers)),
            axes_titles=("", "layer"),
            measure="log odds-ratio (nats)",
            least_reach=1,
            accuracies={"What a tuned probe reads": grid("probe", "probe_accuracy")},
            yardstick=pick(figures, probe="text")["value"],
        )


def _marked(figure, style):
    """In bold if it is a finding."""
    return f"**{full(figure, style)}**" if figure and figure["sign"] else full(figure, style)


def _own_erasers():
    for model, figures in _by_model("erasure").items():
        for task in TASKS:
            yield model, task, select(figures, test=task)


def erasure_controls():
    yield [
        "Model",
        "Erased",
        "Probe before (%)",
        "Fresh probe after (%)",
        "Normal sentence (nats)",
        "The same, shuffled",
    ]
    for model, task, figures in _own_erasers():
        probes = (pick(figures, metric="probe_accuracy", subset=s) for s in ("before", "after"))
        damage = select(figures, train=task, versus=UNEDITED, metric="log_prob_change")
        costs = (full(pick(damage, probe=name), "nats") for name in (LEACE, SHUFFLED))
        yield [model, f"`{task}`", *map(full, probes), *costs]


def erasure_effects():
    yield [
        "Model",
        "Erased and tested",
        "Pair accuracy (%)",
        "Its change",
        "Margin (nats)",
        "Its change",
        "Less the shuffled erasers'",
        "Change in the later words",
    ]
    for model, task, figures in _own_erasers():
        plain, own = (
            select(figures, probe=None, subset="all"),
            select(figures, probe=LEACE, train=task),
        )

        def change(metric, versus=UNEDITED, subset="all", own=own):
            style = "points" if metric == "pair_accuracy" else "nats"
            return _marked(
                pick(own, metric=f"{metric}_change", versus=versus, subset=subset), style
            )

        yield [
            model,
            f"`{task}`",
            short(pick(plain, metric="pair_accuracy")),
            change("pair_accuracy"),
            short(pick(plain, metric="margin"), "bits"),
            change("margin"),
            change("margin", SHUFFLED),
            change("margin", subset=LATER_WORDS),
        ]


def erasure_across():
    yield ["Model", "Erased", *(f"Margin on `{task}`" for task in TASKS)]
    for model, figures in _by_model("erasure").items():
        own = select(figures, probe=LEACE, versus=UNEDITED, metric="margin_change", subset="all")
        for task in TASKS:
            cells = (_marked(pick(own, train=task, test=test), "nats") for test in TASKS)
            yield [model, f"`{task}`", *cells]


TABLES = (causalgym, swap_summaries, erasure_effects, erasure_controls, erasure_across)
