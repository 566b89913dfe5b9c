"""Hashes and random numbers that do not depend on row order, hash seed or process count."""

import hashlib
import json
import random
from pathlib import Path


def digest(*parts: object) -> str:
    """A stable 128-bit hex hash of the parts' string forms."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()


def json_digest(*parts: object) -> str:
    """A hash of nested lists and dicts, whatever the order of their keys."""
    return digest(json.dumps(parts, sort_keys=True, default=str))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seeded_rng(*parts: object) -> random.Random:
    """A generator for one row: pass the seed, the purpose and the row's text."""
    return random.Random(int(digest(*parts), 16))
