"""Gathering pairs into configs, so that no text is in two splits or twice in a config."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from syntactic_anomalies.anomalies import Pair, Skip
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.pairs.candidates import Candidate
from syntactic_anomalies.pairs.layout import CLEAN, CONTENT_ONLY, SPLITS, config_names, schema
from syntactic_anomalies.pairs.outcomes import Outcome, Usable
from syntactic_anomalies.pairs.storage import Configs

MAX_CLEAN_ROWS = 10_000


class Collector:
    """Takes sentences in their seeded order. Where two would collide, the first one stays."""

    def __init__(self, anomalies: Sequence[str], max_pairs: int | None) -> None:
        self.anomalies = anomalies
        self.max_pairs = max_pairs
        self.configs = config_names(anomalies)
        self.examined = 0
        self.filtered: Counter[str] = Counter()
        self.skipped: dict[str, Counter[str]] = {config: Counter() for config in self.configs}
        self.kept: Counter[str] = Counter()
        self._rows: dict[tuple[str, str], list[tuple[Any, ...]]] = defaultdict(list)
        self._split_of: dict[str, str] = {}
        self._texts_in: dict[str, set[str]] = defaultdict(set)

    def wanting_pairs(self) -> list[str]:
        return [name for name in self.anomalies if self.kept[name] != self.max_pairs]

    def clean_rows_wanted(self) -> int:
        return min(self.max_pairs or MAX_CLEAN_ROWS, MAX_CLEAN_ROWS) - self.kept[CLEAN]

    def add(self, candidate: Candidate, outcome: Outcome) -> None:
        self.examined += 1
        if isinstance(outcome, Skip):
            self.filtered[outcome.reason] += 1
            return
        for name in self.wanting_pairs():
            edit = outcome.edits[name]
            if isinstance(edit, Skip):
                self.skipped[name][edit.reason] += 1
            else:
                self._add_pair(name, candidate, edit)
        if candidate.split == "test" and self.clean_rows_wanted():
            self._add_clean(candidate, outcome)

    def tables(self) -> Configs:
        return {
            config: {split: self._table(config, split) for split in SPLITS}
            for config in self.configs
        }

    def _table(self, config: str, split: str) -> pa.Table:
        fields, rows = schema(config), self._rows[config, split]
        return pa.table([[row[i] for row in rows] for i in range(len(fields))], schema=fields)

    def _add_pair(self, name: str, candidate: Candidate, pair: Pair) -> None:
        pair_id, _, split = candidate
        halves = (pair.original, pair.perturbed)
        if not self._admit(name, split, halves):
            return
        for label, spans in enumerate((pair.original_spans, pair.perturbed_spans)):
            starts, ends = [start for start, _ in spans], [end for _, end in spans]
            row = (halves[label], label, pair_id, pair.n_edits, starts, ends)
            self._rows[name, split].append(row)
        halves = (pair.content_original, pair.content_perturbed)
        if self._admit(name + CONTENT_ONLY, split, halves):
            self._rows[name + CONTENT_ONLY, split] += [
                (half, label, pair_id, pair.n_edits) for label, half in enumerate(halves)
            ]

    def _add_clean(self, candidate: Candidate, usable: Usable) -> None:
        if self._admit(CLEAN, "test", [candidate.text], also=usable.content_words):
            row = (candidate.text, 0, candidate.pair_id, usable.tense, usable.content_words)
            self._rows[CLEAN, "test"].append(row)

    def _admit(self, config: str, split: str, texts: Sequence[str], also: str = "") -> bool:
        """Claim the texts for a config and split, or count why that cannot be done."""
        own = {identity(text) for text in texts}
        claimed = (own | {identity(also)}) - {""}
        if len(own) < len(texts):
            reason = "both halves are the same"
        elif any(self._split_of.get(text, split) != split for text in claimed):
            reason = "the text is already in another split"
        elif own & self._texts_in[config]:
            reason = "the text is already in another pair"
        else:
            self._split_of.update(dict.fromkeys(claimed, split))
            self._texts_in[config] |= own
            self.kept[config] += 1
            return True
        self.skipped[config][reason] += 1
        return False
