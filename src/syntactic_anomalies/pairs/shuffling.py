"""The distinct records of a corpus in a seeded order, sorted on disk."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from sqlite3 import Connection

from syntactic_anomalies.core import progress

# A record's key is a seeded hash. SQLite's whole numbers end here.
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
        end = _store(read(), database, seed, start, budget)
        yield from database.execute("SELECT text, copies FROM records ORDER BY key")
        if budget is None or end == _END:
            return
        progress.tell("The sample gave too few pairs, so the corpus is read again for more.")
        database.execute("DELETE FROM records")
        start, budget = end, budget * _GROWTH


def _store(
    batches: Iterable[list[str]], database: Connection, seed: int, start: int, budget: int | None
) -> int:
    """Store the records whose keys are from `start` to the returned end."""
    end, prefix, empty_size = _END, f"{seed} ".encode(), _bytes_used(database)
    for batch in batches:
        hashes = (blake2b(prefix + text.encode(), digest_size=8).digest() for text in batch)
        keyed = zip((int.from_bytes(each) >> 1 for each in hashes), batch, strict=True)
        database.executemany(
            "INSERT INTO records VALUES (?, ?, 1) "
            "ON CONFLICT (key) DO UPDATE SET copies = copies + 1",
            sorted(entry for entry in keyed if start <= entry[0] < end),
        )
        while budget and _bytes_used(database) - empty_size > budget and end - start >= 4:
            end -= (end - start) // 4
            database.execute("DELETE FROM records WHERE key >= ?", [end])
    return end


def _bytes_used(database: Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size
