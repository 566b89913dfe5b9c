"""`report`: one page for one or more results folders."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.remarks import Remarks
from syntactic_anomalies.corpus import Sources
from syntactic_anomalies.reporting.exports import FORMATS
from syntactic_anomalies.reporting.probes.encoders import encoders_of
from syntactic_anomalies.reporting.writing import write_report
from syntactic_anomalies.results.comparisons import compare_encoders
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import PROBE_RESULTS, read_results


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
    runs = [read_results(folder) for folder in dict.fromkeys(as_list(results))]
    if not runs:
        raise InputError("Name at least one results folder.")
    page = Path(out).expanduser()
    if page.suffix.lower() not in (".html", ".htm"):
        page /= "report.html"
    runs = _with_distinct_names(runs)
    write_report(judged(runs, _compare_across(runs)), page, formats)
    return page


def _with_distinct_names(runs: list[Results]) -> list[Results]:
    if len({run.name for run in runs}) == len(runs):
        return runs
    return [replace(run, name=f"{run.name} {number}") for number, run in enumerate(runs, start=1)]


def _compare_across(runs: list[Results]) -> Results:
    """No folder stores how its encoders compare with those of another."""
    encoders = encoders_of([run for run in runs if run.manifest["format"] == PROBE_RESULTS.name])
    log = ResultLog()
    with Remarks() as notes:
        for one, other in combinations([encoder for encoder in encoders if encoder.is_main], 2):
            if one.run is not other.run:
                compare_encoders({e.label: e.predictions("detection") for e in (one, other)}, log)
    return log.results({"notes": notes, "claims": []})
