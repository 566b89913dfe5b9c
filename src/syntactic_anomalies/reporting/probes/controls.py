"""How much of the detection needs a trained encoder."""

from collections.abc import Iterator, Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.parts import Cell, Section, Table, listing, number, pick
from syntactic_anomalies.reporting.probes.subjects import Subject, above_chance, span
from syntactic_anomalies.results.ledger import Figure

_Series = dict[str, list[Figure | None]]


def section(subjects: Sequence[Subject]) -> Section:
    section = Section(
        "Controls",
        "Random weights: the same architecture, untrained. Surface: length, punctuation and the "
        "position of word classes, with no encoder. Permuted labels give 50% on average, but one "
        "probe can land ten points or more to either side. Description length is the online code's "
        "cost in bits per training label: guessing costs 1, and less means that the signal is "
        "easier to find.",
    )
    rows: list[list[Cell]] = []
    for subject in (s for s in subjects if s.select("permuted_labels")):
        tasks = subject.tasks
        surface = [pick(subject.run_figures, analysis="surface_baseline", test=t) for t in tasks]
        series: _Series = {
            "encoder": [subject.pick("detection", task) for task in tasks],
            "random weights": [subject.pick("random_weights", task) for task in tasks],
            "surface": surface,
            "permuted labels": [subject.pick("permuted_labels", task) for task in tasks],
        }
        for task, *figures in zip(tasks, *series.values(), strict=True):
            bits = subject.pick("description_length", task, metric="bits_per_label")
            rows.append([subject.label, task, *map(number, figures), number(bits, "plain")])
        if subject.notices:
            section.findings += _findings(subject, series)
            present = {name: figures for name, figures in series.items() if any(figures)}
            title = f"Controls: {subject.label}"
            section.parts.append(plots.bars(title, tasks, present, axis="accuracy (%)", chance=0.5))
    if rows:
        header = ["encoder", "task", "detection", "random weights", "surface", "permuted labels"]
        section.parts.append(
            Table("Controls (%)", [*header, "bits per label"], rows, in_terminal=True)
        )
    return section


def _findings(subject: Subject, series: _Series) -> Iterator[str]:
    found = {name: list(filter(None, figures)) for name, figures in series.items()}
    rivals = [f"{span(found['surface'])} from surface features"]
    if found["random weights"]:
        rivals.insert(0, f"{span(found['random weights'])} with random weights")
    yield f"{subject.label} reaches {span(found['encoder'])}, against {listing(rivals)}."
    permuted = found["permuted labels"]
    if off := [f["test"] for f in permuted if above_chance(f) or f["ci_high"] < 0.5]:
        yield (
            f"With permuted labels it gets {span(permuted)}, and the interval misses 50% on "
            f"{listing(off)}. An interval covers the choice of test pairs, not of the permutation: "
            "if more seeds do not bring it back, distrust the run."
        )
    else:
        yield f"With permuted labels it is at chance ({span(permuted)}), as it should be."
