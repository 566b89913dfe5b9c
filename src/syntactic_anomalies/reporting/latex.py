"""A table as LaTeX that needs only the booktabs package."""

import re
import textwrap
from collections.abc import Sequence

from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus.text import composed
from syntactic_anomalies.reporting.elements import Cell, Marked, Number, ResultTable, cell_text

# A file defines those that it uses, unless the paper has defined them first.
_MACROS = {
    "saFit": r"""% It needs \usepackage{booktabs}. With graphicx too, it shrinks to fit the line.
\providecommand{\saFit}[1]{\sbox0{\small#1}\par\noindent
  \ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
  \usebox0\par}""",
    "saCell": r"\providecommand{\saCell}[1]{\begin{tabular}[t]{@{}r@{}}#1\end{tabular}}",
    "saInterval": r"\providecommand{\saInterval}[1]{\\\scriptsize[#1]}",
    "saPairs": r"\providecommand{\saPairs}[1]{\\\scriptsize pairs #1}",
    "saLayer": r"\providecommand{\saLayer}[1]{\\\scriptsize #1}",
    "saChar": r"""% pdfLaTeX prints a code for a character that it lacks.
% XeLaTeX and LuaLaTeX print the character, if your font has it.
\providecommand{\saChar}[2]{\ifdefined\Umathchar#1\else{\tiny[U+#2]}\allowbreak\fi}""",
}
_ESCAPES = {sign: "\\" + sign for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # At the start of a row, these two would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
}
# What pdfLaTeX can set besides ASCII, with no font package.
_IN_PDFLATEX = re.compile(r"[À-ÏÑ-Ýß-ïñ-ýÿĀ-ăĆ-ďĒ-ėĚ-ġİıĹĺĽľŁ-ńŇňŌ-ťŪ-űŹ-ž–—‘’“”…£€°§¡¿]")
# TeX would join these with the sign before into a dash or a quotation mark.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")
_LONGEST_LINE, _LONGEST_HEADING = 40, 16
# A tabular cannot break across pages, so a long table becomes several.
_LINES_PER_PAGE = 44


def to_latex(table: ResultTable) -> str:
    """To `\\input`, with or without a `table` environment around it."""
    import pandas as pd

    columns = [[row[n] for row in table.rows] for n in range(len(table.header))]
    kinds = [_column_format(cells) for cells in columns]
    header = " & ".join(map(_heading, table.header, kinds))
    body = ""
    for rows in _pages(table.rows):
        frame = pd.DataFrame([list(map(_cell, row)) for row in rows], columns=range(len(kinds)))
        tabular = frame.to_latex(index=False, header=False, column_format="".join(kinds))
        # pandas would read the braces in a header as a format string.
        tabular = tabular.replace("\\toprule\n", f"\\toprule\n{header} \\\\\n", 1)
        body += f"\\saFit{{%\n{tabular.rstrip()}}}\n"
    macros = [definition for name, definition in _MACROS.items() if f"\\{name}{{" in body]
    return "\n".join([f"% {' '.join(printable(table.title).split())}", *macros, body])


def escape(text: str) -> str:
    text = composed(re.sub(r"\s+", " ", printable(text)))
    return _LIGATURE.sub("{}", "".join(map(_character, text)))


def _character(character: str) -> str:
    if character.isascii() or _IN_PDFLATEX.match(character):
        return _ESCAPES.get(character, character)
    return rf"\saChar{{{character}}}{{{ord(character):04X}}}"


def _column_format(cells: Sequence[Cell]) -> str:
    if any(isinstance(cell, Number | int) for cell in cells):
        return "r"
    return "p{17em}" if any(len(cell_text(cell)) > _LONGEST_LINE for cell in cells) else "l"


def _heading(name: str, kind: str) -> str:
    lines = textwrap.wrap(name, _LONGEST_HEADING, break_long_words=False)
    if len(lines) < 2:
        return escape(name)
    body, side = r"\\".join(map(escape, lines)), "r" if kind == "r" else "l"
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _cell(cell: Cell) -> str:
    if isinstance(cell, Number):
        ranked = rf"\saPairs{{{_figure(cell.pair_accuracy)}}}" if cell.pair_accuracy else ""
        ranked += rf"\saLayer{{{escape(cell.place)}}}" if cell.place else ""
        return rf"\saCell{{{_figure(cell)}{ranked}}}" if cell.interval else _figure(cell)
    if isinstance(cell, Marked):
        pieces = (piece for piece in cell.pieces() if piece[0])
        return "".join(rf"\textbf{{{escape(t)}}}" if marked else escape(t) for t, marked in pieces)
    return escape(cell_text(cell))


def _figure(number: Number) -> str:
    interval = rf"\saInterval{{{number.interval.strip('[]')}}}" if number.interval else ""
    return (escape(number.text) + interval).replace("-", "$-$")


def _pages(rows: Sequence[Sequence[Cell]]) -> list[list[Sequence[Cell]]]:
    pages: list[list[Sequence[Cell]]] = [[]]
    used = 0
    for row in rows:
        height = max(map(_lines, row))
        if pages[-1] and used + height > _LINES_PER_PAGE:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += height
    return pages


def _lines(cell: Cell) -> int:
    if isinstance(cell, Number):
        return 1 + bool(cell.interval) + 2 * bool(cell.pair_accuracy) + bool(cell.place)
    return 1 + len(cell_text(cell)) // (_LONGEST_LINE - 8)
