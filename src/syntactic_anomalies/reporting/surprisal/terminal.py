"""The tables of a `surprisal` run, cut down to fit a terminal."""

from dataclasses import replace

from syntactic_anomalies.reporting.elements import Cell, ResultTable
from syntactic_anomalies.reporting.surprisal import effects, predictions, ratings, words
from syntactic_anomalies.reporting.surprisal.results import SurprisalResults

_MOST_ROWS = 40
_MOST_EFFECT_ROWS = 24


def surprisal_tables(results: SurprisalResults) -> list[ResultTable]:
    shares = predictions.table(results)
    if len(shares.rows) > _MOST_ROWS and len(results.models) > 1:
        shares = _side_by_side(results, shares)
    sizes = results.main_effects(max(1, _MOST_EFFECT_ROWS // len(results.models)))
    means = words.table(results)
    tables = [
        shares,
        effects.table(results, sizes),
        ratings.table(results),
        *([means] if 1 < len(means.rows) <= _MOST_ROWS else []),
    ]
    names = ("suite", "file", "model")
    return [table.narrowed(names, without=["formula"]) for table in tables if table.rows]


def _side_by_side(results: SurprisalResults, table: ResultTable) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            f"{p.test}: {p.name}" if results.designs[p.test]["predictions"][1:] else p.test,
            *(f"{predictions.met(m)}/{m['n']} {predictions.verdict(m)}" for m in p.models.values()),
        ]
        for p in results.predictions
    ]
    title = table.title.removesuffix(" (%)")
    return replace(table, title=title, header=["suite", *results.models], rows=rows)
