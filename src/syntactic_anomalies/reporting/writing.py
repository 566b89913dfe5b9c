"""Writing the page, and the folder of plots and tables beside it."""

from pathlib import Path

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import FolderFormat, explaining_write_failures
from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.page import render_page
from syntactic_anomalies.reporting.preference import preference_sections
from syntactic_anomalies.reporting.probes import probe_sections
from syntactic_anomalies.reporting.significance import significance_section
from syntactic_anomalies.reporting.stress import stress_sections
from syntactic_anomalies.reporting.training import training_sections
from syntactic_anomalies.results.storage import PROBE_RESULTS, STRESS_RESULTS
from syntactic_anomalies.results.verdicts import Judged

_REPORT_FILES = FolderFormat("report-files", 1, manifest="files.json", command="report")
_OUR_MARK = b'<meta name="generator" content="syntactic-anomalies">'


def sections_of(judged: Judged) -> list[Section]:
    runs, across_runs = judged
    sections = training_sections(runs)
    if probe_runs := [run for run in runs if run.manifest["format"] == PROBE_RESULTS.name]:
        sections += probe_sections(probe_runs, across_runs)
    sections += preference_sections(runs)
    if stress_runs := [run for run in runs if run.manifest["format"] == STRESS_RESULTS.name]:
        sections += stress_sections(stress_runs)
    sections.append(significance_section([*runs, across_runs]))
    return [section for section in sections if section.elements or section.findings]


def write_report(judged: Judged, page: Path) -> None:
    """Write `NAME.html`, and its plots and tables into `NAME_files`."""
    if page.exists() and (page.is_dir() or _OUR_MARK not in page.read_bytes()[:500]):
        raise InputError(f"{page} exists and is not one of our reports. Choose another --out.")
    with _REPORT_FILES.writing(page.with_name(f"{page.stem}_files"), {}) as files:
        text = render_page(judged.runs, sections_of(judged), files)
        (files / "page").write_text(text, encoding="utf-8")
        with explaining_write_failures(page):
            (files / "page").replace(page)
