"""A table's rows as HTML. A template would take seconds over a benchmark's mistakes."""

from collections.abc import Collection, Mapping, Sequence
from html import escape

from syntactic_anomalies.reporting.elements import Cell, Marked, Number, Shaded, cell_text

_FAINTEST_SHADE = 0.02


def rows_html(
    rows: Sequence[Sequence[Cell]],
    header: Sequence[str],
    kinds: Sequence[str],
    filtered: Collection[int],
    colours: Mapping[str, str],
) -> str:
    """`kinds` has the CSS class of each column, and `filtered` those that have a filter."""
    labels, lines = list(map(escape, header)), []
    for row in rows:
        lines.append("<tr>")
        for column, cell in enumerate(row):
            kind = f"{kinds[column]} sentence" if isinstance(cell, Marked) else kinds[column]
            lines.append(f'<td data-label="{labels[column]}"')
            lines.append(f' class="{kind}">' if kind else ">")
            if not column and isinstance(cell, str) and cell in colours:
                lines.append(f'<i class="key" style="background:{colours[cell]}"></i>')
            if column in filtered and (names := values(cell)):
                lines.append(", ".join(f"<data>{_name(name, kind)}</data>" for name in names))
            else:
                lines.append(_shown(cell, kind))
            lines.append("</td>")
        lines.append("</tr>\n")
    return "".join(lines)


def values(cell: Cell) -> tuple[str, ...]:
    """What a filter can find it by."""
    return cell if isinstance(cell, tuple) else () if cell is None else (cell_text(cell),)


def _shown(cell: Cell, kind: str) -> str:
    if isinstance(cell, Number):
        text = _figure(cell)
        if cell.pair_accuracy:
            text += f'<span class="pairs">pairs {_figure(cell.pair_accuracy)}</span>'
        return text + (f'<span class="pairs">{escape(cell.place)}</span>' if cell.place else "")
    if isinstance(cell, Shaded):
        return f"<bdi>{_shaded(cell)}</bdi>"
    if isinstance(cell, Marked):
        pieces = (
            f"<mark>{escape(t)}</mark>" if is_edit else escape(t) for t, is_edit in cell.pieces()
        )
        return f"<bdi>{''.join(pieces)}</bdi>"
    if isinstance(cell, str) and "\n" in cell:
        return "".join(f"<p>{escape(line)}</p>" for line in cell.splitlines())
    return _name(cell_text(cell), kind)


def _name(text: str, kind: str) -> str:
    return escape(text).replace("_", "_<wbr>") if kind == "long" else escape(text)


def _figure(number: Number) -> str:
    text = escape(cell_text(number))
    return f"{f'<b>{text}</b>' if number.is_best else text} <small>{number.interval}</small>"


def _shaded(sentence: Shaded) -> str:
    text, pieces, position = sentence.text, [], 0
    safe = str if escape(text) == text else escape  # Most have nothing to escape.
    edited = {place for left, right in sentence.spans for place in range(left, right)}
    for start, end, shade, is_bold, score in sentence.words:
        marks = "" if edited.isdisjoint(range(start, end)) else " edited"
        marks += " flagged" if is_bold else ""
        is_plain = not marks and shade < _FAINTEST_SHADE
        looks = "" if is_plain else f' class="word{marks}" style="--p:{shade:.2f}"'
        word = f'<span{looks} title="{score}">{safe(text[start:end])}</span>'
        pieces.append(safe(text[position:start]) + word)
        position = end
    return "".join([*pieces, safe(text[position:])])
