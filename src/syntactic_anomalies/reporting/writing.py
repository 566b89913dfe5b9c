"""Writing the page, and the folder of plots and tables beside it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import (
    REPORT_MANIFEST,
    FolderFormat,
    explaining_write_failures,
)
from syntactic_anomalies.core.garbage import collection_paused
from syntactic_anomalies.reporting import rivals
from syntactic_anomalies.reporting.elements import Plot, ResultTable, Section
from syntactic_anomalies.reporting.exports import FORMATS, exported
from syntactic_anomalies.reporting.interventions import intervention_sections
from syntactic_anomalies.reporting.opening import summaries_of
from syntactic_anomalies.reporting.overview import subject_section, verdict_section
from syntactic_anomalies.reporting.overview.subjects import descriptions
from syntactic_anomalies.reporting.page import Download, render
from syntactic_anomalies.reporting.plain_tables import plain_sections
from syntactic_anomalies.reporting.plots import task_colours
from syntactic_anomalies.reporting.preference import preference_section
from syntactic_anomalies.reporting.preference.mistakes import mistake_section
from syntactic_anomalies.reporting.preference.phenomena import phenomenon_section
from syntactic_anomalies.reporting.probes import (
    SECTIONS,
    controls,
    detection,
    layers,
    mistakes,
    published,
)
from syntactic_anomalies.reporting.significance import significance_section
from syntactic_anomalies.reporting.stress import stress_sections
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.reporting.surprisal import surprisal_sections
from syntactic_anomalies.reporting.training import training_sections
from syntactic_anomalies.results.verdicts import Judged

_REPORT_FILES = FolderFormat("report-files", 1, manifest=REPORT_MANIFEST, command="report")
_OUR_MARK = b'<meta name="generator" content="syntactic-anomalies">'
_MOST_UNFOLDED_MODELS = 3
_LONGEST_NAME = 160
"""In bytes."""


@collection_paused()
def write_report(judged: Judged, page: Path, formats: Collection[str] = ()) -> None:
    """Write `NAME.html`, and its plots and tables into `NAME_files`."""
    if page.exists() and (page.is_dir() or _OUR_MARK not in page.read_bytes()[:500]):
        raise InputError(f"{page} exists and is not one of our reports. Choose another --out.")
    with _REPORT_FILES.writing(files_folder(page), {}, keep_earlier=False) as files:
        studies = Studies.of(judged)
        text, downloads = _rendered("report.html", studies, sections_of(studies), formats)
        for name, content in downloads:
            (files / name).write_bytes(content)
        (files / "page").write_text(text, encoding="utf-8")
        with explaining_write_failures(page):
            (files / "page").replace(page)


def opening_html(judged: Judged) -> str:
    """The top of the page, to stand in another page, such as a notebook."""
    return _rendered("opening.html", Studies.of(judged), [], ())[0]


def files_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}_files")


def has_report(page: Path) -> bool:
    return page.is_file() and _REPORT_FILES.holds(files_folder(page))


def formats_of(page: Path) -> list[str]:
    """The further formats that an earlier report was written in."""
    return [name for name in FORMATS if any(files_folder(page).glob(f"[0-9]*-*.{name}"))]


def sections_of(studies: Studies) -> list[Section]:
    """In the order of the page. A section with nothing to say is left out, and an empty table."""
    encoders = studies.encoders
    sections = [
        subject_section(studies),
        *training_sections(studies.series),
        *([detection.section(encoders)] if encoders else []),
        controls.section(studies),
        rivals.encoder_section(studies),
        phenomenon_section(studies),
        preference_section(studies.language_models, len(studies.phenomena)),
        rivals.language_model_section(studies),
        rivals.task_section(studies),
        layers.section(encoders),
        *(section(encoders) for section in SECTIONS.values()),
        published.section(encoders),
        mistakes.section(encoders),
        mistake_section(studies.language_models),
        *stress_sections(studies.stress),
        *(section for run in studies.surprisal for section in surprisal_sections(run)),
        *(section for run in studies.interventions for section in intervention_sections(run)),
        *plain_sections(studies.runs),
        verdict_section(studies),
        significance_section([*studies.runs, studies.across_runs]),
    ]
    return [s for s in map(_arranged, sections) if s.findings or s.elements or s.parts]


def _arranged(section: Section) -> Section:
    """The parts of a few models join the section. Those of many stay apart, to be folded."""
    section = _without_empty_tables(section)
    parts = [p for p in map(_without_empty_tables, section.parts) if p.findings or p.elements]
    answers = [*section.findings, *(finding for part in parts for finding in part.findings[:1])]
    section = replace(section, answer_length=min(section.answer_length, len(answers)))
    if len(parts) > _MOST_UNFOLDED_MODELS:
        return replace(section, findings=section.findings or answers[:1], parts=parts)
    findings = [*answers, *(finding for part in parts for finding in part.findings[1:])]
    elements = [element for each in (section, *parts) for element in each.elements]
    return replace(section, findings=findings, elements=elements, parts=[])


def _without_empty_tables(section: Section) -> Section:
    return replace(section, elements=[e for e in section.elements if isinstance(e, Plot) or e.rows])


def _rendered(
    template: str, studies: Studies, sections: Sequence[Section], formats: Collection[str]
) -> tuple[str, list[Download]]:
    summaries, colours, downloads = summaries_of(studies), task_colours(studies.tasks), {}
    elements: list[Plot | ResultTable] = [each.plot for each in summaries if each.plot]
    elements += [element for section in sections for element in section.every_element()]
    for index, element in enumerate(elements, start=1):
        stem = _file_stem(element.title, studies)
        downloads[id(element)] = [
            Download(f"{index:02}-{stem}.{ending}", content)
            for ending, content in exported(element, formats, colours).items()
        ]
    named = descriptions(studies, [task for summary in summaries for task in summary.tasks])
    text = render(template, studies.runs, summaries, sections, downloads, colours, named)
    return text, [file for own in downloads.values() for file in own]


def _file_stem(title: str, studies: Studies) -> str:
    """A title ends in its model and layer, so it is the middle of a long one that goes."""
    for name in sorted({name for run in studies.runs for name in run.manifest["encoders"]}):
        title = title.replace(name, studies.short(name))
    stem, half = re.sub(r"[\W_]+", "-", title.lower()).strip("-").encode(), _LONGEST_NAME // 2
    if len(stem) > _LONGEST_NAME:
        stem = stem[:half] + b"--" + stem[-half:]
    return stem.decode(errors="ignore")
