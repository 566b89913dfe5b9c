"""Surprisal by region, with a line for each condition."""

from collections.abc import Sequence
from dataclasses import replace

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, Marked, Plot, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import counted
from syntactic_anomalies.reporting.surprisal.results import ByModel, SurprisalResults
from syntactic_anomalies.results.measurements import REGIONS
from syntactic_anomalies.stimuli.formulas import WHOLE

_BANDS = (
    "Each 95% interval is of one condition's mean over items. Overlap does not mean that there is "
    "no effect, since an effect sets each item against itself."
)
_METHOD = (
    "A region's surprisal is the sum over its words, so a longer region tends to have more. A "
    "line has a gap where a condition's region is always empty. If it is empty in only some "
    "items, it counts there as 0 bits. The plots leave out what is left over at either end of a "
    "sentence with a critical word, and the tables have it. Fewer than 10 items give no band."
)
_AXIS, _WHOLE_TEXT, _LONGEST_EXAMPLE = "surprisal (bits)", "whole text", 300


def section(results: SurprisalResults) -> Section:
    question = "Where in the sentence do the conditions differ?"
    section = Section("Surprisal by region", question, _METHOD, part_kind="design")
    section.shows_plot = False
    if designs := results.designs:
        which = f"each of the {len(designs):,} designs" if len(designs) > 1 else next(iter(designs))
        section.findings.append(
            f"The plot and tables of {which} have each condition's mean, and the first item's "
            "words, by which to check the regions."
        )
    for test in designs:
        section.part(test).elements += [
            *by_region(results, test, list(results.models)),
            _example(results, test),
            _table(results, test),
        ]
    return section


def _means(results: SurprisalResults, test: str, region: str, condition: str) -> ByModel:
    return results.of(REGIONS, "surprisal", test, f"{region}[{condition}]")


def by_region(results: SurprisalResults, test: str, labels: Sequence[str]) -> list[Plot]:
    """With one region or none there is no line to draw, so each condition gets a dot."""
    design = results.designs[test]
    conditions, items = design["conditions"], counted(design["items"], "item")
    regions = [name for name in design["regions"] if name not in design["margins"]] or [WHOLE]
    means = {c: [_means(results, test, region, c) for region in regions] for c in conditions}
    if len(regions) > 1:
        panels = {
            label: {c: [models.get(label) for models in own] for c, own in means.items()}
            for label in labels
        }
        title = results.tagged(f"Surprisal by region: {test}, {items}")
        return [
            replace(plot, key=_BANDS) for plot in plots.profiles(title, regions, panels, axis=_AXIS)
        ]
    place = f"the {_WHOLE_TEXT}" if regions == [WHOLE] else regions[0]
    title = results.tagged(f"Surprisal of {place} by condition: {test}, {items}")
    series = {label: [own[0].get(label) for own in means.values()] for label in labels}
    rows = [("", condition) for condition in conditions]
    dots = plots.dots(title, rows, series, axis=_AXIS, chance=None, is_rate=False)
    return [replace(plot, key=_BANDS) for plot in dots]


def _example(results: SurprisalResults, test: str) -> ResultTable:
    def cell(text: str, is_whole: bool) -> Cell:
        text = text if len(text) <= _LONGEST_EXAMPLE else f"{text[:_LONGEST_EXAMPLE]}…"
        return Marked(text) if is_whole else text or None

    design = results.designs[test]
    regions = design["regions"]
    rows: list[list[Cell]] = [
        [name, *(cell(design["example"][name][r], not regions) for r in regions or [WHOLE])]
        for name in design["conditions"]
    ]
    title = results.tagged(f"The first item of {test}")
    return ResultTable(title, ["condition", *(regions or [_WHOLE_TEXT])], rows, leads=True)


def _table(results: SurprisalResults, test: str) -> ResultTable:
    design = results.designs[test]
    rows: list[list[Cell]] = [
        [_WHOLE_TEXT if region == WHOLE else region, condition, label, m["n"], number(m, "bits")]
        for region in (*design["regions"], WHOLE)
        for condition in design["conditions"]
        for label, m in _means(results, test, region, condition).items()
    ]
    header = ["region", "condition", "model", "items", "surprisal"]
    title = results.tagged(f"Mean surprisal in bits: {test}")
    return ResultTable(title, header, rows, filters=header[:3], folded=True)
