"""The size of each contrast, in bits."""

from collections.abc import Iterator, Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import counted, listing, with_interval
from syntactic_anomalies.reporting.surprisal.results import Figure, SurprisalResults
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.verdicts import clear_sign, is_above, is_below

MOST_PLOTTED = 16
_MOST_SPELLED_OUT = 8
_METHOD = (
    "A contrast's formula is worked out for each item, and its effect is the mean of those values, "
    "with an interval over items. An interaction is a difference of two differences. Each "
    "comparison in a prediction has an effect too: the side that should be larger less the other, "
    "so it is positive when it goes as predicted. For = it is the left side less the right, and "
    "an effect that is not clearly different from zero does not show that the sides are equal.\n"
    "An effect can be clear while its prediction is not, since a prediction counts items and may "
    "need several comparisons at once. Fewer than 10 items give no interval and no test."
)


def against_zero(m: Measurement) -> str:
    if "verdict" not in m:
        return "too few items to judge"
    if clear_sign(m):
        return f"clearly {'above' if is_above(m) else 'below'} zero"
    return "not clearly different from zero"


def section(results: SurprisalResults) -> Section:
    section = Section("Effects", "How large is each contrast, in bits?", _METHOD, shows_plot=False)
    section.findings += sentences(results)
    if shown := results.main_effects(MOST_PLOTTED):
        rows = [(e.test if len(results.designs) > 1 else "", e.name) for e in shown]
        series = {label: [e.models.get(label) for e in shown] for label in results.models}
        section.elements += plots.dots(
            _title(results, shown), rows, series, axis="effect (bits)", chance=0, is_rate=False
        )
    section.elements.append(table(results, results.effects))
    return section


def _title(results: SurprisalResults, shown: Sequence[Figure]) -> str:
    part = f", {len(shown)} of {len(results.effects):,}" if shown != results.effects else ""
    return results.tagged(f"Effects in bits{part}")


def sentences(results: SurprisalResults) -> Iterator[str]:
    shown = results.main_effects(_MOST_SPELLED_OUT)
    for effect in shown:
        yield _sentence(results, effect)
    if rest := [effect for effect in results.effects if effect not in shown]:
        yield _tally(results, rest, "other effect" if shown else "effect")


def _sentence(results: SurprisalResults, effect: Figure) -> str:
    subject = f"the contrast {effect.name} ({effect.formula})"
    if effect.expected:
        subject = f"{effect.formula}, predicted to be {effect.expected},"
    clauses = [
        f"{with_interval(m, 'effect').removesuffix(' [too few]')} for {label} ({against_zero(m)})"
        for label in results.leading
        if (m := effect.models.get(label))
    ]
    return f"In {effect.test}, {subject} is {listing(clauses)}."


def _tally(results: SurprisalResults, effects: Sequence[Figure], noun: str) -> str:
    text = f"The report's table has the {'sizes' if effects[1:] else 'size'} of "
    text += f"{counted(len(effects), noun)}."
    if directed := [effect.models for effect in effects if effect.expected == "positive"]:
        clauses = [
            f"{sum(is_above(own.get(label)) for own in directed):,} clearly as predicted and "
            f"{sum(is_below(own.get(label)) for own in directed):,} clearly reversed for {label}"
            for label in results.leading
        ]
        text += (
            f" Of the {len(directed):,} with a predicted direction, there are {'; '.join(clauses)}."
        )
    return text


def table(results: SurprisalResults, effects: Sequence[Figure]) -> ResultTable:
    header = ["suite", "contrast", "model", "items", "effect", "predicted", "outcome", "formula"]
    rows: list[list[Cell]] = [
        [e.test, e.name, label, m["n"], number(m, "effect"), e.expected, against_zero(m), e.formula]
        for e in effects
        for label, m in e.models.items()
    ]
    title, filters = _title(results, effects), ["suite", "model", "outcome"]
    return ResultTable(title, header, rows, filters=filters, leads=True).without_empty_columns()
