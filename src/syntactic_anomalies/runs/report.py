"""`report`: one page for one or more results folders."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions, remark_unread, takes_read_options
from syntactic_anomalies.corpus import Sources, Table, read_tables
from syntactic_anomalies.reporting.exports import FORMATS
from syntactic_anomalies.reporting.writing import write_report
from syntactic_anomalies.results.benchmarks.published import with_published
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.storage import read_runs
from syntactic_anomalies.runs.notebooks import shown_in_notebooks


@takes_read_options(without=["paragraphs", "lower_case", "format"])
def report(
    results: Sources,
    *,
    out: PathLike = "report.html",
    format: str | Sequence[str] | None = None,
    published: Sources | None = None,
    **reading: Any,
) -> Path:
    """Write one report on one or more results folders, and return the page's path.

    Its plots and tables are written beside it, as SVG and CSV.

    Args:
        results: Folders that `probe`, `prefer`, `surprisal`, `intervene` or `stress` wrote.
        out: The page, or a folder to put `report.html` in.
        format: `pdf` adds the plots as PDF, and `tex` the tables as LaTeX.
        published: Tables of published accuracies, with a column `model` and one for each
            phenomenon or task. They stand beside those of `prefer` in the table of phenomena.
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
    judged, options = compared_and_judged(runs), ReadOptions(**reading)
    if files := as_list(published):
        lines = with_published(judged.phenomena, _tables(files, options))
        judged = judged._replace(phenomena=lines)
    else:
        remark_unread(options.settings(), "--published table")
    write_report(judged, page, formats)
    return shown_in_notebooks(page, folders)


def _tables(files: Sources, options: ReadOptions) -> list[Table]:
    try:
        return read_tables(files, options)
    except InputError as error:
        # Here that option is for the report's own files, so the reader's advice would fail.
        cause, advice, _ = str(error).partition("To read it as one, pass --format")
        if not advice:
            raise
        raise InputError(f"{cause}Rename it to end in .csv, .tsv or .jsonl.") from error
