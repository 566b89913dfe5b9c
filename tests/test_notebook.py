"""The tour, run as it is in a real kernel, with real models."""

import ast

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT, result_rows

TOUR = ROOT / "notebooks/tour.ipynb"


def test_the_tour_is_saved_without_outputs():
    cells = [cell for cell in nbformat.read(TOUR, 4).cells if cell.cell_type == "code"]
    assert cells and not any(cell.outputs or cell.execution_count for cell in cells)


@pytest.mark.slow
def test_the_tour_shows_what_it_says(tmp_path):
    tour = nbformat.read(TOUR, 4)
    NotebookClient(tour, timeout=900).execute(cwd=tmp_path)

    def shown(code, kind="text/plain"):
        (cell,) = (cell for cell in tour.cells if cell.cell_type == "code" and code in cell.source)
        return cell.outputs[-1].data[kind]

    for call in ("sa.compare(", "sa.prefer(", "sa.probe(", "sa.intervene("):
        assert "distilgpt2" in shown(call, "text/html")
    rows = result_rows(tmp_path / "results", test="mod_noun", metric="accuracy")
    accuracy = {row["encoder"]: row["value"] for row in rows}
    assert accuracy["bow"] == 0.5 < accuracy["distilbert/distilgpt2"]
    assert float(shown("metric.compute(")) == pytest.approx(accuracy["distilbert/distilgpt2"])
    assert {"yellow"} <= set(ast.literal_eval(shown("sa.locate("))) <= {"scarf", "yellow"}
    assert result_rows(tmp_path / "intervention_results", metric="pair_accuracy_change")
