"""Writing the page, and the folder of plots and tables beside it."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import FolderFormat, explaining_write_failures
from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.exports import exported
from syntactic_anomalies.reporting.opening import opening_sections
from syntactic_anomalies.reporting.page import Download, render_page
from syntactic_anomalies.reporting.plain_tables import plain_sections
from syntactic_anomalies.reporting.plots import task_colours
from syntactic_anomalies.reporting.preference import preference_sections
from syntactic_anomalies.reporting.probes import probe_sections
from syntactic_anomalies.reporting.significance import significance_section
from syntactic_anomalies.reporting.stress import stress_sections
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.reporting.training import training_sections
from syntactic_anomalies.results.verdicts import Judged

_REPORT_FILES = FolderFormat("report-files", 1, manifest="files.json", command="report")
_OUR_MARK = b'<meta name="generator" content="syntactic-anomalies">'
_MOST_UNFOLDED_MODELS = 3


def write_report(judged: Judged, page: Path, formats: Collection[str] = ()) -> None:
    """Write `NAME.html`, and its plots and tables into `NAME_files`."""
    if page.exists() and (page.is_dir() or _OUR_MARK not in page.read_bytes()[:500]):
        raise InputError(f"{page} exists and is not one of our reports. Choose another --out.")
    with _REPORT_FILES.writing(files_folder(page), {}, keep_earlier=False) as files:
        studies = Studies.of(judged.runs)
        sections = [*opening_sections(studies), *detail_sections(studies, judged)]
        colours, downloads = task_colours(studies.tasks), {}
        elements = [element for section in sections for element in section.every_element()]
        for index, element in enumerate(elements, start=1):
            stem = re.sub(r"[^a-z0-9]+", "-", element.title.lower())[:70].strip("-")
            downloads[id(element)] = [
                Download(f"{index:02}-{stem}.{ending}", content)
                for ending, content in exported(element, formats, colours).items()
            ]
            for name, content in downloads[id(element)]:
                (files / name).write_bytes(content)
        text = render_page(judged.runs, sections, downloads, colours)
        (files / "page").write_text(text, encoding="utf-8")
        with explaining_write_failures(page):
            (files / "page").replace(page)


def files_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}_files")


def detail_sections(studies: Studies, judged: Judged) -> list[Section]:
    sections = [
        *training_sections(studies.series),
        *probe_sections(studies.encoders, judged.across_runs),
        *preference_sections(studies.language_models),
        *stress_sections(studies.stress),
        *plain_sections(judged.runs),
        significance_section([*judged.runs, judged.across_runs]),
    ]
    return [s for s in map(_arranged, sections) if s.findings or s.elements or s.parts]


def _arranged(section: Section) -> Section:
    """The parts of a few models join the section. Those of many stay apart, to be folded."""
    parts = [part for part in section.parts if part.findings or part.elements]
    if len(parts) > _MOST_UNFOLDED_MODELS:
        return replace(section, parts=parts)
    findings = [finding for each in (section, *parts) for finding in each.findings]
    return replace(section, findings=findings, elements=list(section.every_element()), parts=[])
