"""Tables that a caller passes as Python objects."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.arrow_tables import from_arrow
from syntactic_anomalies.corpus.table import Table


def is_dataset(data: Any) -> bool:
    return hasattr(data, "with_format") and hasattr(data, "num_rows")


def as_columns(records: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    """From a dict for each row. A key that a row lacks gives it an empty cell."""
    headers = dict.fromkeys(header for record in records for header in record)
    return {header: [record.get(header) for record in records] for header in headers}


def table_in_memory(data: Any, name: str, advice: str) -> Table:
    """From a Dataset, a DataFrame or a dict of columns. `advice` ends the refusal of others."""
    if is_dataset(data):
        return from_arrow(data.with_format("arrow")[:], name, name)
    if hasattr(data, "reset_index") and hasattr(data, "columns"):
        levels = [level for level in data.index.names if level and level not in data.columns]
        data = data.reset_index(levels) if levels else data
    elif not isinstance(data, Mapping):
        raise InputError(
            "Expected a path, a DataFrame, a Dataset or a dict of columns, not a "
            f"{type(data).__name__}. {advice}"
        )
    columns: dict[str, list[Any]] = {}
    for header, cells in data.items():
        if str(header) in columns:
            raise InputError(f"{name} has two columns named {header!r}. Rename one.")
        if isinstance(cells, str | bytes | Mapping) or not isinstance(cells, Iterable):
            raise InputError(
                f"{name}: {header!r} must be a list with a cell for each row. If you have a dict "
                "for each row, pass pandas.DataFrame(rows)."
            )
        if hasattr(cells, "notna"):
            cells = _from_pandas(cells)
        columns[str(header)] = [c.tolist() if hasattr(c, "tolist") else c for c in cells]
    lengths = {header: len(cells) for header, cells in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"The columns of {name} differ in length: {lengths}.")
    return Table(name, name, columns)


def _from_pandas(cells: Any) -> Any:
    """pandas has several values for an empty cell, and one turns whole numbers into floats."""
    if hasattr(cells, "convert_dtypes") and cells.dtype.kind == "f" and cells.hasnans:
        cells = cells.convert_dtypes()
    return cells.astype(object).where(cells.notna(), None)
