"""`report`: one page for one or more results folders."""

from collections.abc import Sequence
from pathlib import Path

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.corpus import Sources
from syntactic_anomalies.reporting.exports import FORMATS
from syntactic_anomalies.reporting.writing import write_report
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.storage import read_runs
from syntactic_anomalies.runs.notebooks import shown_in_notebooks


def report(
    results: Sources, *, out: PathLike = "report.html", format: str | Sequence[str] | None = None
) -> Path:
    """Write one report on one or more results folders, and return the page's path.

    Its plots and tables are written beside it, as SVG and CSV.

    Args:
        results: Folders that `probe`, `prefer` or `stress` wrote.
        out: The page, or a folder to put `report.html` in.
        format: `pdf` adds the plots as PDF, and `tex` the tables as LaTeX.
    """
    formats = as_list(format)
    for name in formats:
        check_choice("format", name, FORMATS)
    if not (folders := list(dict.fromkeys(as_list(results)))):
        raise InputError("Name at least one results folder.")
    runs = read_runs(folders)
    page = Path(out).expanduser()
    if page.suffix.lower() not in (".html", ".htm"):
        page /= "report.html"
    write_report(compared_and_judged(runs), page, formats)
    return shown_in_notebooks(page, folders)
