"""Word surprisal on published experiments."""

from results_page.figures import full, run
from syntactic_anomalies.results.measurements import distinct, pick, select

CONSTRUCTIONS = {"NPS": "NP/S", "NPZ": "NP/Z", "MVRR": "MV/RR"}


def garden_paths():
    figures = run("garden-paths")
    models = distinct(figures, "encoder")
    yield ["Contrast", *models]
    for subset in distinct(figures, "subset"):
        own = (pick(figures, subset=subset, encoder=model) for model in models)
        name = " ".join(CONSTRUCTIONS.get(word, word) for word in subset.split())
        yield [
            name,
            *(f"**{full(f, 'plain')}**" if f["is_clear"] else full(f, "plain") for f in own),
        ]


def ratings():
    figures, scores = run("ratings"), {"sum": "Sum", "mean": "Mean", "slor": "SLOR"}
    yield ["Rated", "Model", *scores.values(), "SLOR, by ranks"]
    for name, test in (("Alone", "none"), ("In context", "real")):
        for model in distinct(figures, "encoder"):
            own = select(figures, test=f"context-{test}-ratings", encoder=model)
            cells = [pick(own, subset=score, metric="pearson") for score in scores]
            cells.append(pick(own, subset="slor", metric="spearman"))
            yield [name, model, *(full(cell, "plain") for cell in cells)]


def syntaxgym():
    figures = run("syntaxgym")
    yield ["Convention", "First prediction", "All predictions", "Verdicts as published"]
    for name in distinct(figures, "convention"):
        own = select(figures, convention=name)
        means = (pick(own, metric="mean_accuracy", subset=s) for s in ("prediction_1", "all"))
        same = pick(own, metric="agreement")
        agreement = f"{round(same['value'] * same['n'])} of {same['n']} ({same['value']:.1%})"
        yield [name.capitalize(), *map(full, means), agreement]


def provo():
    yield ["Surprisal", "Words", "Largest difference, in nats"]
    for figure in run("provo"):
        yield [figure["subset"].capitalize(), figure["n"], f"{figure['value']:.4f}"]


TABLES = (garden_paths, ratings, syntaxgym, provo)
