"""People's ratings, as spreadsheets save them."""

import math
import re

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.stimuli.rows import NUMBER, PLACEHOLDER, Rows

_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_HUNDREDS = re.compile(r"[-+−]?\d{3}")


def read_ratings(rows: Rows, header: str) -> list[float | None]:
    """Each row's, or None."""
    cells = [cell or "" for cell in rows.columns[header]]
    has_points = any("." in cell for cell in cells)
    has_hundreds = any(map(_HUNDREDS.fullmatch, cells))
    ratings: list[float | None] = []
    for row, cell in enumerate(cells):
        if not cell or cell == "na" or PLACEHOLDER.fullmatch(cell):
            ratings.append(None)
            continue
        is_number = NUMBER.fullmatch(cell)
        rating = float(cell.replace(",", ".").replace("−", "-")) if is_number else math.nan
        if not math.isfinite(rating):
            raise InputError(
                f"{rows.place(row)}: {header!r} holds {cell!r:.40}, which is not one number. "
                "--rating takes a column with one rating for each text, such as the mean."
            )
        if "," in cell and (has_points or (has_hundreds and _THOUSANDS.fullmatch(cell))):
            raise InputError(
                f"{rows.place(row)}: by the other rows of {header!r}, the comma in {cell!r} may "
                "not be a decimal one. Write the number with a decimal point and no comma."
            )
        ratings.append(rating)
    if all(rating is None for rating in ratings):
        raise InputError(f"The column {header!r} of {rows.origin} holds no rating.")
    return ratings
