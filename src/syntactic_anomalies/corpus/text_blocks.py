"""A text file as blocks of bounded size, cut where no record is parted."""

import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus.originals import OriginalLines
from syntactic_anomalies.corpus.table import MAX_RECORD_CHARACTERS

BLOCK_CHARACTERS = 1_000_000
# A row may hold other cells beside its text, so it may be longer than a record.
_LONGEST_ROW = 32 * MAX_RECORD_CHARACTERS
# gzip packs text to about a third, and very repetitive tables to a twentieth.
_MOST_EXPANSION, _ALWAYS_UNPACKED = 100, 10_000_000
_PACKINGS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}


class Block(NamedTuple):
    text: str
    line: int = 1
    """The line of the file on which it starts."""
    is_last: bool = True


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_text(path: Path, origin: str, encoding: str) -> str:
    """The whole text, with \\n line ends."""
    return "".join(block.text for block in read_blocks(path, origin, encoding))


def read_blocks(
    path: Path, origin: str, encoding: str, caveat: str = "", kept: OriginalLines | None = None
) -> Iterator[Block]:
    """At least one block, with \\n line ends. A block may end in mid-line."""
    advice = (
        "If it is text, save it as UTF-8, or name its encoding with --encoding (Windows programs "
        f"often write cp1252 or utf-16). {caveat}"
    ).strip()
    unpack, line, characters = _PACKINGS.get(path.suffix.lower()), 1, 0
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        with (
            path.open("rb") as stored,
            io.TextIOWrapper(unpack(stored) if unpack else stored, encoding, newline="") as file,
        ):
            text = file.read(BLOCK_CHARACTERS).removeprefix("\ufeff")
            while True:
                if "\0" in text:
                    raise InputError(f"{origin} holds NUL bytes, so it is not plain text. {advice}")
                characters += len(text)
                if unpack and characters > _ALWAYS_UNPACKED and stored.seekable():
                    _check_expansion(characters, stored.tell(), origin)
                following = file.read(BLOCK_CHARACTERS)
                if kept:
                    kept.add(text)
                text = line_ends.decode(text, final=not following)
                yield Block(text, line, is_last=not following)
                if not following:
                    return
                text, line = following, line + text.count("\n")
    except UnicodeError as error:
        raise InputError(f"{origin} is not {encoding} text. {advice}") from error
    except LookupError as error:
        raise InputError(f"--encoding {encoding!r} is not a known encoding.") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"Could not read {printable(str(path))}: {first_line(error)}") from error


def _check_expansion(characters: int, packed: int, origin: str) -> None:
    if characters > _MOST_EXPANSION * packed:
        raise InputError(
            f"{origin} unpacks to over {_MOST_EXPANSION} times its size, so it repeats itself far "
            "more than real text does. If it is the right file, unpack it first."
        )


def joined(blocks: Iterable[Block]) -> Block:
    return Block("".join(block.text for block in blocks))


def below(blocks: Iterable[Block], skipped_lines: int) -> Iterator[Block]:
    """The blocks without the top lines of the file, from the first that is not blank."""

    def shortened(block: Block) -> Block:
        count = max(0, skipped_lines + 1 - block.line)
        *skipped, rest = block.text.split("\n", count)
        text = rest if len(skipped) == count else ""
        return Block(text, block.line + len(skipped), block.is_last)

    return dropwhile(lambda block: not block.text.strip(), map(shortened, blocks))


def recut(blocks: Iterable[Block], end_of: Callable[[str], int], origin: str) -> Iterator[Block]:
    """`end_of` says where the last whole record of a text ends. The rest joins the next block."""
    rest = ""
    for block in blocks:
        text, line = rest + block.text, block.line - rest.count("\n")
        end = len(text) if block.is_last else end_of(text)
        rest = text[end:]
        if end:
            yield Block(text[:end], line, block.is_last)
        if len(rest) > _LONGEST_ROW:
            raise InputError(
                f"{origin}, line {line + text.count(chr(10), 0, end)}: the record that starts here "
                f"is far past the limit of {MAX_RECORD_CHARACTERS:,} characters. Break it into "
                "paragraphs."
            )


def end_of_lines(text: str) -> int:
    return text.rfind("\n") + 1


def end_of_paragraphs(text: str) -> int:
    end = text.rfind("\n")
    while (start := text.rfind("\n", 0, max(end, 0))) >= 0 and text[start:end].strip():
        end = start
    return end + 1 if start >= 0 else 0
