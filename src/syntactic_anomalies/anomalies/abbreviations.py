"""Units with a full stop inside, such as "No. 10 Dock" or "Mr. J. Smith", which stay whole."""

from __future__ import annotations

import re
from itertools import groupby
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.words import first_word, is_joiner, is_word

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_ABBREVIATION = re.compile(r"[^\W\d]\.(?:\d|$)")


def abbreviated_units(doc: Doc) -> list[range]:
    """Each abbreviation with the names and numbers on either side of it."""
    last = max((token.i for token in doc if is_word(token)), default=0)
    marked = {token.i for token in doc[: last + 1] if _ABBREVIATION.search(token.text)}
    for token in doc[1:last]:
        # The tokenizer cuts the stop off an abbreviation that it does not know.
        if token.text == "." and not token.nbor(-1).whitespace_:
            marked |= {token.i - 1, token.i, token.i + 1}
    if not marked:
        return []
    first = first_word(doc)
    runs = groupby(doc, key=lambda token: token.i in marked or _extends_unit(token, first))
    units = ([token.i for token in run] for is_unit, run in runs if is_unit)
    return [range(unit[0], unit[-1] + 1) for unit in units if marked.intersection(unit)]


def _extends_unit(token: Token, first: int) -> bool:
    is_name = token.pos_ == "PROPN" or (token.i != first and token.text[0].isupper())
    return (
        (is_name and token.text != "I") or token.text[0].isdigit() or is_joiner(token.doc, token.i)
    )
