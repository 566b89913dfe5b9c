"""Records exactly as their file has them, for writing a copy of some of them."""

import io
from collections import deque
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Layout:
    """Records of equal layouts can stand in one file."""

    kind: Literal["lines", "paragraphs", "jsonl", "table"]
    delimiter: str = ""
    columns: tuple[str, ...] = ()
    header: str = field(default="", compare=False)
    """The lines that name a table's columns."""


class OriginalLines:
    """The lines that were read and not yet taken, each with its own line end."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque()
        self._first = 1
        self._is_wanted = True

    def add(self, text: str) -> None:
        if not self._is_wanted:
            return
        # The earlier text may have stopped in mid-line, or between \r and \n.
        if self._lines and not self._lines[-1].endswith("\n"):
            text = self._lines.pop() + text
        self._lines += io.StringIO(text, newline="")

    def take(self, line: int, content: str = "") -> str:
        """The record that starts on `line` and has the line breaks of `content`.

        Records must be taken in order, as all lines above are dropped.
        """
        for _ in range(line - self._first):
            self._lines.popleft()
        count = 1 + content.count("\n")
        self._first = line + count
        return "".join(self._lines.popleft() for _ in range(count))

    def stop(self) -> None:
        """For a format whose records will not be taken, so that lines do not pile up."""
        self._is_wanted = False
        self._lines.clear()
