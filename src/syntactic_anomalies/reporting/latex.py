"""A table as LaTeX that needs only the booktabs package."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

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
    "saRange": r"""% To show the intervals, define it first: \newcommand{\saRange}[1]{ {\tiny[#1]}}
\providecommand{\saRange}[1]{}""",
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
_IN_PDFLATEX = re.compile(r"[À-ÏÑ-Ýß-ïñ-ýÿĀ-ăĆ-ďĒ-ėĚ-ġİıĹĺĽľŁ-ńŇňŌ-ťŪ-űŹ-ž–—‘’“”…†‡£€°§¡¿]")
# TeX would join these with the sign before into a dash or a quotation mark.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")
_LONGEST_LINE, _LONGEST_HEADING = 40, 16
# A tabular cannot break across pages, so a long table becomes several.
_LINES_PER_PAGE, _ROWS_PER_PAPER_PAGE = 44, 48
_NAMING_COLUMNS, _MOST_FIGURES_ACROSS, _NARROW_HEADING = 3, 8, 10


def to_latex(table: ResultTable) -> str:
    """To `\\input`, with or without a `table` environment around it."""
    body = "".join(_for_paper(table) if table.is_for_paper else _in_full(table))
    macros = [definition for name, definition in _MACROS.items() if f"\\{name}{{" in body]
    return "\n".join([f"% {' '.join(printable(table.title).split())}", *macros, body])


def _in_full(table: ResultTable) -> Iterator[str]:
    columns = [[row[n] for row in table.rows] for n in range(len(table.header))]
    kinds = [_column_format(cells) for cells in columns]
    for rows in _pages(table.rows):
        yield _tabular(table.header, kinds, [_row(map(_cell, row)) for row in rows])


def _for_paper(table: ResultTable) -> Iterator[str]:
    """The first column heads the blocks. Many columns of figures become several tabulars."""
    figures = range(_NAMING_COLUMNS, len(table.header))
    count = -(-len(figures) // _MOST_FIGURES_ACROSS)
    for part in np.array_split(figures, count):
        columns = [*range(1, _NAMING_COLUMNS), *part]
        header, kinds = [table.header[n] for n in columns], ["l", *"r" * (len(columns) - 1)]
        for start in range(0, len(table.rows), _ROWS_PER_PAPER_PAGE):
            lines: list[str] = []
            page = table.rows[start : start + _ROWS_PER_PAPER_PAGE]
            for name, rows in groupby(page, key=lambda row: row[0]):
                lines += ["\\midrule\n"] if lines else []
                lines.append(
                    _row([rf"\multicolumn{{{len(columns)}}}{{l}}{{\emph{{{_cell(name)}}}}}"])
                )
                lines += [_row(_on_one_line(row[n]) for n in columns) for row in rows]
            yield _tabular(header, kinds, lines, _NARROW_HEADING)
    if table.key:
        yield f"\\smallskip\\noindent{{\\footnotesize {escape(table.key)}\\par}}\n"


def _tabular(
    header: Sequence[str], kinds: Sequence[str], lines: Sequence[str], width: int = _LONGEST_HEADING
) -> str:
    headings = _row(_heading(name, kind, width) for name, kind in zip(header, kinds, strict=True))
    return (
        f"\\saFit{{%\n\\begin{{tabular}}{{{''.join(kinds)}}}\n\\toprule\n{headings}\\midrule\n"
        f"{''.join(lines)}\\bottomrule\n\\end{{tabular}}}}\n"
    )


def _row(cells: Iterable[str]) -> str:
    return f"{' & '.join(cells)} \\\\\n"


def _on_one_line(cell: Cell) -> str:
    if not isinstance(cell, Number):
        return _cell(cell)
    text = rf"\textbf{{{cell.text}}}" if cell.is_best else cell.text
    text += rf"\rlap{{\scriptsize {escape(cell.mark)}}}" if cell.mark else ""
    return text + (rf"\saRange{{{cell.interval.strip('[]')}}}" if cell.interval else "")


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


def _heading(name: str, kind: str, width: int) -> str:
    lines = textwrap.wrap(name, width, break_long_words=False)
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
