"""The distinct records of a corpus in a seeded order, sorted on disk."""

import gc
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from sqlite3 import Connection

from xxhash import xxh3_64_intdigest

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.garbage import collection_paused
from syntactic_anomalies.core.hashing import digest

# A record's key is a seeded hash. Keys must fit a signed 64-bit integer.
_END = 2**63
_GROWTH = 4


def shuffled(
    read: Callable[[], Iterable[list[str]]], database: Connection, seed: int, budget: int | None
) -> Iterator[tuple[str, int]]:
    """Each distinct record and how often it occurs. Any first part is a random sample.

    Only the first `budget` bytes or so are stored. If the reader wants more, `read` is called
    again for the next part, so the budget changes the time and never the order.
    """
    database.execute("CREATE TABLE records (key INTEGER PRIMARY KEY, text TEXT, copies INTEGER)")
    start = 0
    while True:
        database.execute("DELETE FROM records")
        with collection_paused():
            end = _store(read(), database, seed, start, budget)
        stored = database.execute("SELECT text, copies FROM records ORDER BY key")
        # Yielding from the cursor itself would close it, which fails once the database is closed.
        yield from iter(stored.fetchone, None)
        if budget is None or end == _END:
            return
        progress.tell("The sample gave too few pairs, so the corpus is read again for more.")
        start, budget = end, budget * _GROWTH


def _store(
    batches: Iterable[list[str]], database: Connection, seed: int, start: int, budget: int | None
) -> int:
    """Store the records whose keys are from `start` to the returned end."""
    end, salt, empty_size = _END, int(digest(seed, "records")[:16], 16), _bytes_used(database)
    for batch in batches:
        # The rest of the package hashes with BLAKE2, which would take a quarter of the time here.
        kept = [
            (key, text)
            for text in batch
            if start <= (key := xxh3_64_intdigest(text.encode(), salt) >> 1) < end
        ]
        database.executemany(
            "INSERT INTO records VALUES (?, ?, 1) "
            "ON CONFLICT (key) DO UPDATE SET copies = copies + 1",
            sorted(kept, key=itemgetter(0)),
        )
        while budget and _bytes_used(database) - empty_size > budget and end - start >= 4:
            end -= (end - start) // 4
            database.execute("DELETE FROM records WHERE key >= ?", [end])
        gc.collect(1)
    return end


def _bytes_used(database: Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size
