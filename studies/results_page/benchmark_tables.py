"""Language models against the phenomena of published benchmarks."""

from results_page.figures import full, run, short
from syntactic_anomalies.results.measurements import distinct, pick, select


def lines():
    """By benchmark and phenomenon, each model's figure."""
    figures = run("benchmarks")
    return {
        (benchmark, name): {
            model: pick(figures, test=benchmark, phenomenon=name, encoder=model)
            for model in distinct(figures, "encoder")
        }
        for benchmark in distinct(figures, "test")
        for name in distinct(select(figures, test=benchmark), "phenomenon")
    }


def people(figures):
    agreement = next(iter(figures.values()))["people"]
    return agreement and {"value": agreement, "ci_low": None, "ci_high": None}


def benchmarks():
    yield ["Benchmark", "Phenomenon", "Tasks", *distinct(run("benchmarks"), "encoder"), "People"]
    for names, figures in lines().items():
        first = next(iter(figures.values()))
        cells = (f"**{full(f)}**" if f["is_best"] else full(f) for f in figures.values())
        tasks = f"{first['tasks']} of {first['tasks_in_full']}"
        yield [*names, tasks, *cells, short(people(figures))]


TABLES = (benchmarks,)
