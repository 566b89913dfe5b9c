"""Vectors on disk: immutable, memory-mapped Arrow files that any number of runs can share."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import explaining_write_failures


def text_keys(texts: Iterable[str | tuple[str, ...]]) -> np.ndarray:
    # UTF-8 never holds the byte FF, so it keeps the parts of a tuple apart.
    encoded = (
        t.encode() if isinstance(t, str) else b"\xff".join(map(str.encode, t)) for t in texts
    )
    digests = (hashlib.blake2b(text, digest_size=8).digest() for text in encoded)
    return np.frombuffer(b"".join(digests), dtype="<u8")


class VectorStore:
    """One output of one extractor."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def holds(self, keys: np.ndarray) -> np.ndarray:
        stored = [shard_keys.copy() for shard_keys, _ in self._shards()]
        return np.isin(keys, np.concatenate([keys[:0], *stored]))

    def add(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        """`vectors` is a matrix, or an object array of rows that differ in length."""
        if vectors.dtype == object:
            column = pa.array(vectors, pa.list_(pa.float32()))
        else:
            column = pa.FixedSizeListArray.from_arrays(vectors.reshape(-1), vectors.shape[1])
        batch = pa.record_batch({"key": keys, "vector": column})
        draft = self.folder / f"{uuid.uuid4().hex}.part"
        with explaining_write_failures(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
                    writer.write_batch(batch)
                draft.rename(draft.with_suffix(".arrow"))
            finally:
                draft.unlink(missing_ok=True)

    def read(self, keys: np.ndarray) -> np.ndarray:
        """The vectors of `keys`, in that order. Only their pages of each file are touched."""
        wanted, first, positions = np.unique(keys, return_index=True, return_inverse=True)
        found = np.zeros(len(wanted), bool)
        vectors = np.empty((0, 0), np.float32)
        for shard_keys, shard_vectors in self._shards():
            if not vectors.size:
                kind = object if shard_vectors.dtype == object else np.float32
                vectors = np.empty((len(keys), *shard_vectors.shape[1:]), kind)
            if not len(keys):
                break
            slots = np.searchsorted(wanted, shard_keys).clip(max=len(wanted) - 1)
            hits = (wanted[slots] == shard_keys) & ~found[slots]
            vectors[first[slots[hits]]] = shard_vectors[hits]
            found[slots[hits]] = True
        if not found.all():
            raise InputError(f"Vectors vanished from {self.folder} during the run. Run again.")
        repeats = np.flatnonzero(first[positions] != np.arange(len(keys)))
        vectors[repeats] = vectors[first[positions[repeats]]]
        return vectors

    def _shards(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for path in sorted(self.folder.glob("*.arrow")):
            try:
                batch = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)
            except pa.ArrowInvalid:
                path.unlink(missing_ok=True)  # Cut short: its sentences are encoded again.
                continue
            except FileNotFoundError:
                continue  # Another run removed it.
            if pa.types.is_list(batch["vector"].type):
                # Copied, so that the rows outlive a scratch folder's files.
                vectors = pa.concat_arrays([batch["vector"]]).to_numpy(zero_copy_only=False)
            else:
                vectors = batch["vector"].values.to_numpy().reshape(batch.num_rows, -1)
            yield batch["key"].to_numpy(), vectors
