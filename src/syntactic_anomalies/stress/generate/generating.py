"""From one split's rows to the rows of each test that is made from them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from syntactic_anomalies import anomalies
from syntactic_anomalies.anomalies import Skip
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.hashing import seeded_rng
from syntactic_anomalies.corpus import identity, split_sentences
from syntactic_anomalies.pairs.building.outcomes import CHUNK
from syntactic_anomalies.scoring.nli import CONTRADICTION
from syntactic_anomalies.stress.generate.antonyms import contradictions
from syntactic_anomalies.stress.generate.assertion import check_wording
from syntactic_anomalies.stress.generate.catalogue import TESTS, Context
from syntactic_anomalies.stress.layout import ANTONYM, ORIGINAL, NliRow

if TYPE_CHECKING:
    from spacy.tokens import Doc


@dataclass
class Generator:
    tests: Sequence[str]
    tautologies: Mapping[str, str]
    parser: str
    seed: int
    skipped: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def generate(self, split: str, rows: Sequence[NliRow]) -> dict[str, list[NliRow]]:
        made: dict[str, list[NliRow]] = defaultdict(list, {ORIGINAL: list(rows)})
        seen: set[str] = set()
        with progress.step(f"Editing {split}", len(rows)) as advance:
            for start in range(0, len(rows), CHUNK):
                chunk = rows[start : start + CHUNK]
                self._edit(chunk, made, seen)
                advance(len(chunk))
        return made

    def _edit(self, rows: Sequence[NliRow], made: dict[str, list[NliRow]], seen: set[str]) -> None:
        sentences = self._new_sentences(rows, seen) if ANTONYM in self.tests else []
        texts = [row.hypothesis for row in rows] + [_closed(sentence) for _, sentence in sentences]
        parses = _Parses(self.parser, texts)
        for row, sentence in sentences:
            edits = contradictions(parses.get(_closed(sentence)))
            if isinstance(edits, Skip):
                self.skipped[ANTONYM][edits.reason] += 1
                continue
            for edit in edits:
                hypothesis = edit if sentence == _closed(sentence) else edit[:-1]
                made[ANTONYM].append(
                    row._replace(premise=sentence, hypothesis=hypothesis, label=CONTRADICTION)
                )
        for test in self.tests:
            if (change := TESTS[test].edit) is None:
                continue
            for row in rows:
                rng = seeded_rng(self.seed, test, row.premise, row.hypothesis)
                edited = change(row, Context(rng, self.tautologies.get(test, ""), parses.get))
                if isinstance(edited, Skip):
                    self.skipped[test][edited.reason] += 1
                else:
                    made[test].append(edited)

    def _new_sentences(self, rows: Sequence[NliRow], seen: set[str]) -> list[tuple[NliRow, str]]:
        """Each sentence once a split, if it passes the checks that need no parse."""
        found = []
        for row in rows:
            for sentence in (*split_sentences(row.premise), *split_sentences(row.hypothesis)):
                skip = anomalies.check_text(_closed(sentence)) or check_wording(sentence)
                key = sentence if skip else identity(sentence)
                if key in seen:
                    continue
                seen.add(key)
                if skip:
                    self.skipped[ANTONYM][skip.reason] += 1
                else:
                    found.append((row, sentence))
        return found


class _Parses:
    """Parses a chunk's texts together, and only once some test asks for one."""

    def __init__(self, parser: str, texts: list[str]) -> None:
        self._parser, self._waiting = parser, texts
        self._docs: dict[str, Doc] = {}

    def get(self, text: str) -> Doc:
        if text not in self._docs:
            texts, self._waiting = list(dict.fromkeys([*self._waiting, text])), []
            docs = anomalies.parse(load_parser(self._parser), texts)
            self._docs.update(zip(texts, docs, strict=True))
        return self._docs[text]


def _closed(sentence: str) -> str:
    """Writers of hypotheses often leave out the full stop, which the sentence filter wants."""
    return f"{sentence}." if sentence[-1].isalnum() else sentence
