"""The tables and plots of the results pages and the READMEs, made from docs/results/*.csv."""

import re

from results_page import (
    anomaly_tables,
    benchmark_tables,
    experiment_tables,
    general_tables,
    intervention_tables,
    language_tables,
    pictures,
    provenance,
    size_tables,
    stress_tables,
    training_tables,
    word_tables,
)
from results_page.figures import FIGURES
from syntactic_anomalies.anomalies import ANOMALIES
from syntactic_anomalies.reporting.exports import drawn
from syntactic_anomalies.reporting.plots import task_colours

PAGES = (
    FIGURES.with_suffix(".md"),
    *sorted(FIGURES.glob("*.md")),
    FIGURES.parents[1] / "README.md",
    general_tables.DETECTOR / "README.md",
)
STUDIES = (
    anomaly_tables,
    size_tables,
    word_tables,
    general_tables,
    training_tables,
    language_tables,
    benchmark_tables,
    experiment_tables,
    intervention_tables,
    stress_tables,
    provenance,
)
TABLES = {table.__name__: table for study in STUDIES for table in study.TABLES}


def filled(page):
    """Each table stands under a comment that names it."""

    def table(found):
        header, *rows = TABLES[found[1]]()
        lines = [header, ["---"] * len(header), *rows]
        body = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
        return f"<!-- table: {found[1]} -->\n{body}"

    return re.sub(r"<!-- table: (\w+) -->\n(?:\|.*\n)*", table, page)


def rewrite():
    provenance.check()
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    for plot in pictures.drawn():
        svg = drawn(plot, "svg", task_colours(list(ANOMALIES)))
        # A paper's column is too small on a screen.
        svg = re.sub(rb'width="[\d.]+pt" height="[\d.]+pt"', b'width="480"', svg, count=1)
        (FIGURES / f"{plot.title}.svg").write_bytes(svg)
