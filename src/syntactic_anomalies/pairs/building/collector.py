"""Gathering pairs into configs, so that no text is in two splits or twice in a config."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from sqlite3 import Connection

import pyarrow as pa

from syntactic_anomalies.anomalies import Pair, Skip
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.pairs.building.candidates import Candidate
from syntactic_anomalies.pairs.building.outcomes import Outcome, Usable
from syntactic_anomalies.pairs.layout import CLEAN, CONTENT_ONLY, config_names, schema
from syntactic_anomalies.pairs.near_duplicates import NearDuplicateIndex

MAX_CLEAN_ROWS = 10_000


class Collector:
    """Takes sentences in their seeded order. Where two would collide, the first one stays.

    The rows, and the texts that are taken, are on disk.
    """

    def __init__(
        self,
        database: Connection,
        anomalies: Sequence[str],
        max_pairs: int | None,
        *,
        has_test_split: bool = True,
    ) -> None:
        self.anomalies = anomalies
        self.max_pairs = max_pairs
        self.configs = config_names(anomalies)
        self.examined = 0
        self.filtered: Counter[str] = Counter()
        self.skipped: dict[str, Counter[str]] = {config: Counter() for config in self.configs}
        self.edited: Counter[str] = Counter()
        """Edits by anomaly, with those that then collided."""
        self.kept: Counter[str] = Counter()
        self._clean_rows = min(max_pairs or MAX_CLEAN_ROWS, MAX_CLEAN_ROWS) if has_test_split else 0
        self._database = database
        self._earlier_pools = NearDuplicateIndex(database)
        self._kept_from_pool: dict[str, str] = {}
        database.execute("CREATE TABLE rows (config TEXT, split TEXT, cells TEXT)")
        database.execute("CREATE INDEX by_place ON rows (config, split)")
        database.execute(
            "CREATE TABLE taken (text TEXT, config TEXT, split TEXT, "
            "PRIMARY KEY (text, config)) WITHOUT ROWID"
        )

    def wanting_pairs(self) -> list[str]:
        return [name for name in self.anomalies if self.kept[name] != self.max_pairs]

    def clean_rows_wanted(self) -> int:
        return self._clean_rows - self.kept[CLEAN]

    def start_pool(self) -> None:
        """Near-duplicates share a split only within a pool, so later ones must be looked up."""
        self._earlier_pools.add(list(self._kept_from_pool), list(self._kept_from_pool.values()))
        self._kept_from_pool = {}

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
                self.edited[name] += 1
                self._add_pair(name, candidate, edit)
        if candidate.split == "test" and self.clean_rows_wanted():
            self._add_clean(candidate, outcome)

    def shards(self, config: str, split: str, size: int) -> Iterator[pa.Table]:
        fields = schema(config)
        stored = self._database.execute(
            "SELECT cells FROM rows WHERE config = ? AND split = ? ORDER BY rowid", [config, split]
        )
        while rows := [json.loads(cells) for (cells,) in stored.fetchmany(size)]:
            yield pa.table(list(map(list, zip(*rows, strict=True))), schema=fields)

    def _add_pair(self, name: str, candidate: Candidate, pair: Pair) -> None:
        pair_id, split = candidate.pair_id, candidate.split
        halves = (pair.original, pair.perturbed)
        if not self._admit(name, candidate, halves):
            return
        for label, spans in enumerate((pair.original_spans, pair.perturbed_spans)):
            starts, ends = [start for start, _ in spans], [end for _, end in spans]
            row = (halves[label], label, pair_id, pair.n_edits, starts, ends)
            self._store(name, split, *row, *pair.cells[label])
        halves = (pair.content_original, pair.content_perturbed)
        if self._admit(name + CONTENT_ONLY, candidate, halves):
            for label, half in enumerate(halves):
                self._store(name + CONTENT_ONLY, split, half, label, pair_id, pair.n_edits)

    def _add_clean(self, candidate: Candidate, usable: Usable) -> None:
        if self._admit(CLEAN, candidate, [candidate.text], also=usable.content_words):
            row = (candidate.text, 0, candidate.pair_id, usable.tense, usable.content_words)
            self._store(CLEAN, "test", *row)

    def _store(self, config: str, split: str, *cells: object) -> None:
        row = [config, split, json.dumps(cells)]
        self._database.execute("INSERT INTO rows VALUES (?, ?, ?)", row)

    def _admit(
        self, config: str, candidate: Candidate, texts: Sequence[str], also: str = ""
    ) -> bool:
        """Claim the texts for a config and split, or count why that cannot be done."""
        split = candidate.split
        # A text that is only in `also` is claimed for the split, and for no config.
        claims = {identity(also): ""} | dict.fromkeys(map(identity, texts), config)
        holders = {text: self._holders(text) for text in claims if text or claims[text]}
        if list(claims.values()).count(config) < len(texts):
            reason = "both halves are the same"
        elif not all(texts):
            reason = "one half has no words"
        elif any(text and other != split for text in holders for other in holders[text].values()):
            reason = "the text is already in another split"
        elif any(claims[text] in holders[text] for text in holders if claims[text]):
            reason = "the text is already in another pair"
        elif self._has_near_duplicate_elsewhere(candidate):
            reason = "a near-duplicate is already in another split"
        else:
            rows = [(digest(text), claims[text], split) for text in holders]
            self._database.executemany("INSERT OR IGNORE INTO taken VALUES (?, ?, ?)", rows)
            self._kept_from_pool[candidate.text] = split
            self.kept[config] += 1
            return True
        self.skipped[config][reason] += 1
        return False

    def _holders(self, text: str) -> dict[str, str]:
        """The split of each config that has the text."""
        query = "SELECT config, split FROM taken WHERE text = ?"
        return dict(self._database.execute(query, [digest(text)]))

    def _has_near_duplicate_elsewhere(self, candidate: Candidate) -> bool:
        if candidate.is_templated or candidate.text in self._kept_from_pool:
            return False
        return self._earlier_pools.has_one_outside(candidate.text, candidate.split)
