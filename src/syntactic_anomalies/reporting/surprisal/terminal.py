"""The tables of a `surprisal` run, cut down to fit a terminal."""

from dataclasses import replace

from syntactic_anomalies.reporting.elements import Cell, ResultTable
from syntactic_anomalies.reporting.surprisal import effects, predictions, ratings, words
from syntactic_anomalies.reporting.surprisal.results import SurprisalResults

_MOST_ROWS = 40
_MOST_EFFECT_ROWS = 24


def terminal_tables(results: SurprisalResults) -> list[ResultTable]:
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
    return [_narrowed(table) for table in tables if table.rows]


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


def _narrowed(table: ResultTable) -> ResultTable:
    """A name that all rows share goes into the title. The formulas are in the report."""
    columns = dict(enumerate(zip(*table.rows, strict=True)))
    shared = {
        n: str(cells[0])
        for n, cells in columns.items()
        if table.header[n] in ("suite", "file", "model") and len(set(cells)) == 1
    }
    kept = [n for n in columns if n not in shared and table.header[n] != "formula"]
    title = table.title + (f": {', '.join(shared.values())}" if shared else "")
    rows = [[row[n] for n in kept] for row in table.rows]
    return replace(table, title=title, header=[table.header[n] for n in kept], rows=rows)
