"""Parses on disk, so that a build that was stopped need not parse again."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from syntactic_anomalies.core.hashing import digest, package_digest

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

Parse = Callable[["Language", Sequence[str]], list["Doc"]]


@dataclass(frozen=True)
class ParseCache:
    """It holds parses and not edits, so a rule that has changed meanwhile is applied afresh."""

    folder: Path

    def holds_any(self) -> bool:
        return any(self.folder.glob("*.spacy"))

    def docs(self, parse: Parse, parser: "Language", texts: Sequence[str]) -> list["Doc"]:
        from spacy.tokens import DocBin

        path = self.folder / f"{digest(_identity(parser), *texts)}.spacy"
        # A power cut may leave a file that is cut short.
        with suppress(FileNotFoundError, ValueError):
            return list(DocBin().from_bytes(path.read_bytes()).get_docs(parser.vocab))
        stored = DocBin(docs=parse(parser, texts))
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(stored.to_bytes())
        draft.replace(path)
        # A stored Doc lacks its tensor. A user's rule must see the same Doc, resumed or not.
        return list(stored.get_docs(parser.vocab))


@cache
def _identity(parser: "Language") -> str:
    """A pipeline in a folder may be trained again under the same name and version."""
    import spacy

    files = sorted(path for path in Path(parser.path).rglob("*") if "__pycache__" not in path.parts)
    stamps = [(path, path.stat().st_mtime_ns) for path in files if path.is_file()]
    return digest(spacy.about.__version__, package_digest(), *stamps)
