import errno
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import SENTENCES, save_tiny_model

import syntactic_anomalies as sa
from syntactic_anomalies.models.cache.disk import check_disk
from syntactic_anomalies.models.cache.outputs import StoredOutputs
from syntactic_anomalies.models.cache.store import VectorStore, text_keys
from syntactic_anomalies.models.compute.batching import halving, plan_batches, plan_neighbours

TEXTS = SENTENCES[:40]
pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def encoded(monkeypatch):
    seen, extract = [], StoredOutputs._extract
    monkeypatch.setattr(StoredOutputs, "_extract", lambda s, b: seen.extend(b) or extract(s, b))
    return seen


def test_only_new_sentences_are_encoded(tiny_model, encoded):
    first = sa.encode(TEXTS[:30], tiny_model())
    second = sa.encode(TEXTS[::-1], tiny_model())
    assert sorted(encoded) == sorted(TEXTS)
    np.testing.assert_array_equal(second[::-1][:30], first)


def test_layer_pooling_and_dtype_are_cached_apart(tiny_model):
    for options in [{}, {"layer": 1}, {"pooling": "last"}, {"dtype": "bfloat16"}]:
        options = {"dtype": "float32"} | options
        fresh = sa.encode(TEXTS, tiny_model(), cache=False, **options)
        np.testing.assert_array_equal(sa.encode(TEXTS, tiny_model(), **options), fresh)


def test_changed_weights_or_tokenizer_in_the_same_folder_are_not_served_stale(tmp_path):
    save_tiny_model("bert", tmp_path / "model")
    versions = [sa.encode(TEXTS, tmp_path / "model")]
    save_tiny_model("bert", tmp_path / "model", seed=1)
    versions.append(sa.encode(TEXTS, tmp_path / "model"))
    tokenizer = tmp_path / "model/tokenizer.json"
    tokenizer.write_text(tokenizer.read_text().replace('"Lowercase"', '"NFC"'))
    versions.append(sa.encode(TEXTS, tmp_path / "model"))
    assert len({vectors.tobytes() for vectors in versions}) == 3


@pytest.mark.parametrize("kept", [0, 10, -1, -500])
def test_a_truncated_file_is_recomputed(tiny_model, empty_cache, kept):
    whole = sa.encode(TEXTS, tiny_model())
    (shard,) = empty_cache.glob("vectors/**/*.arrow")
    shard.write_bytes(shard.read_bytes()[:kept])
    np.testing.assert_array_equal(sa.encode(TEXTS, tiny_model()), whole)


def test_a_pair_of_texts_is_not_mistaken_for_their_concatenation():
    assert (
        len(set(text_keys([("a b", "c"), ("a", "b c"), ("a ", "bc"), ("a b", "c "), "a bc"]))) == 5
    )


def test_writers_at_the_same_time_lose_nothing(tmp_path):
    keys, vectors = text_keys(TEXTS), np.arange(80, dtype=np.float32).reshape(40, 2)

    def write_then_read(start):
        rows = slice(start, start + 10)
        VectorStore(tmp_path).add(keys[rows], vectors[rows])
        return np.array_equal(VectorStore(tmp_path).read(keys[rows]), vectors[rows])

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_then_read, range(0, 40, 2)))
    np.testing.assert_array_equal(VectorStore(tmp_path).read(keys[[3, 39, 3]]), vectors[[3, 39, 3]])


def test_a_full_disk_is_one_message_and_keeps_what_was_cached(tiny_model, encoded, monkeypatch):
    sa.encode(TEXTS[:5], tiny_model())
    opened = Path.open

    def full(path, *arguments, **options):
        if path.suffix == ".part":
            raise OSError(errno.ENOSPC, "No space left on device")
        return opened(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", full)
    with pytest.raises(sa.InputError, match="is full"):
        sa.encode(TEXTS, tiny_model())
    encoded.clear()
    assert len(sa.encode(TEXTS[:5], tiny_model())) == 5 and encoded == []


def test_a_run_that_cannot_fit_is_refused_before_it_starts(empty_cache):
    with pytest.raises(sa.InputError, match="cache --clear"):
        check_disk(2 * shutil.disk_usage(empty_cache).total)


def test_the_cache_command_shows_and_clears(tiny_model, cli, empty_cache):
    sa.encode(TEXTS, tiny_model())
    assert tiny_model() in cli("cache")[1]
    assert cli("cache", "--clear")[0] == 0
    assert sa.cache() == [] and (empty_cache / "parsers").exists()


@pytest.mark.parametrize("plan", [plan_batches, plan_neighbours])
@given(st.lists(st.sampled_from([1, 300, 700, 5000]), max_size=40), st.randoms())
def test_batches_cover_each_row_once_and_survive_losing_others(plan, lengths, random):
    cpu = torch.device("cpu")
    batches = plan(lengths, cpu)
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    if plan is plan_batches:
        assert all(len({lengths[row] for row in batch}) == 1 for batch in batches)
    left = [batch for batch in batches if random.random() < 0.5]
    rows = sorted(row for batch in left for row in batch)
    replanned = plan([lengths[row] for row in rows], cpu)
    assert [[rows[index] for index in batch] for batch in replanned] == left


def test_a_batch_is_halved_until_it_fits():
    def at_most(size):
        def work(batch):
            if len(batch) > size:
                raise torch.OutOfMemoryError
            return batch

        return work

    assert list(halving(at_most(2), [1, 2, 3, 4, 5])) == [[1, 2], [3], [4, 5]]
    with pytest.raises(sa.InputError, match="single row"):
        list(halving(at_most(0), [1, 2]))
