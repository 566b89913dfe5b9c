"""The text that a model reads first, and that is not scored."""

from collections.abc import Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import identity
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.pairs.importing.pair_contexts import likely_contexts
from syntactic_anomalies.stimuli.columns import NONE, Roles
from syntactic_anomalies.stimuli.rows import PLACEHOLDER, Rows, nearly_all, spelt_out


def read_contexts(rows: Rows, roles: Roles, headers: Sequence[str]) -> list[str]:
    """Each row's, or "". `headers` are the columns of the text."""
    header = roles.context
    if header is None:
        if roles.layout.context is None:
            _remark_on_others(rows, roles, headers)
        return [""] * len(rows)
    if rows.is_nested(header):
        raise InputError(
            f"The column {header!r} of {rows.origin} holds lists or records, not text. Make each "
            f"context one text, or pass --context {NONE}."
        )
    cells = ["" if _is_gap(cell) else cell for cell in rows.texts(header)]
    if roles.layout.context is None and any(cells):
        _check_is_context(rows, header, cells, rows.texts(headers[0]))
        remark(
            f"A model reads {header!r} before each text of {rows.origin}, and does not score it. "
            f"If that is no context, pass --context {NONE}."
        )
    return cells


def _is_gap(cell: str) -> bool:
    return cell == NONE or bool(PLACEHOLDER.fullmatch(cell))


def _check_is_context(rows: Rows, header: str, cells: list[str], texts: list[str]) -> None:
    filled = [(cell, text) for cell, text in zip(cells, texts, strict=True) if cell]
    if 2 * sum(_is_running_text(cell) for cell, _ in filled) <= len(filled):
        fault = f"short labels, such as {filled[0][0]!r:.40}"
    elif nearly_all(identity(text).startswith(identity(cell)) for cell, text in filled):
        fault = "words with which the texts already start"
    else:
        return
    raise InputError(
        f"The column {header!r} of {rows.origin} holds {fault}. If a model is to read it before "
        f"each text, pass {spelt_out('--context', [header])}. If not, pass --context {NONE}, "
        "or name it with --condition if it is a factor."
    )


def _is_running_text(cell: str) -> bool:
    # A script without spaces has a span for each letter.
    words = len(cell.split()) if " " in cell else len(word_spans(cell)) // 2
    return words > 2 or (words > 1 and cell.endswith((".", "?", "!", "。")))


def _remark_on_others(rows: Rows, roles: Roles, headers: Sequence[str]) -> None:
    for header in likely_contexts(rows.table, headers):
        if header not in roles.keys and rows.holds_text(header):
            remark(
                f"{rows.origin} has {header!r}, which was not read. If it comes before the texts, "
                f"pass {spelt_out('--context', [header])}."
            )
