"""How often a run does each piece of work."""

from collections import Counter

import numpy as np
import pytest
from support import stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.analyses import study
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.encoders.token_states import TokenStateReader
from syntactic_anomalies.models.loading import pretrained

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("empty_cache", "no_report")]
TASKS = ["mod_noun", "verb_ob", "agree_shift"]
QUICK = {"config": TASKS, "probe": "logreg", "dtype": "float32"}


def counting_passes(monkeypatch, method="read"):
    """How often each sentence has reached the model."""
    counts, read = Counter(), getattr(TokenStateReader, method)

    def counting(self, batch, layers):
        counts.update(batch)
        return read(self, batch, layers)

    monkeypatch.setattr(TokenStateReader, method, counting)
    return counts


def sentences(dataset, configs, *splits):
    rows = stored_rows(dataset)
    return Counter(r["sentence"] for name in configs for each in splits for r in rows[name, each])


def test_a_default_run_loads_encodes_and_fits_everything_once(
    dataset, tiny_model, tmp_path, monkeypatch
):
    passes = counting_passes(monkeypatch)
    loads, fits, read, fit = [], [], pretrained.read_weights, study.fit_probes

    def fitting(jobs, *others):
        fits.extend(digest(job.load()[0].vectors.tobytes(), job.criterion) for job in jobs)
        return fit(jobs, *others)

    monkeypatch.setattr(pretrained, "read_weights", lambda *a: loads.append(a) or read(*a))
    monkeypatch.setattr(study, "fit_probes", fitting)
    sa.probe(tiny_model(), data=dataset, out=tmp_path / "out", **QUICK)
    assert len(loads) == 1 and len(fits) == len(set(fits)) > 3 * len(TASKS)
    assert passes.keys() >= sentences(dataset, TASKS, "train", "validation", "test").keys()
    assert passes.total() == len(passes) + 1  # One sentence shows how much disk each takes.


@pytest.mark.parametrize(("architecture", "method"), [("bert", "read"), ("gpt2", "read_by_length")])
def test_word_probes_give_the_sentence_vectors_too(
    architecture, method, dataset, tiny_model, tmp_path, monkeypatch
):
    model, passes = tiny_model(architecture), counting_passes(monkeypatch, method)
    options = QUICK | {"layers": "all", "pooling": ["mean", "first"], "locate": True}
    sa.probe(model, data=dataset, out=tmp_path / "out", **options)
    fitted_on = sentences(dataset, TASKS, "train", "validation")
    assert max(fitted_on.values()) > 1  # Tasks share normal halves.
    # A task's probes score all words of its validation and test sentences once they are fitted.
    scored = sentences(dataset, TASKS, "validation", "test") + sentences(dataset, ["clean"], "test")
    once = Counter(passes.keys() - scored.keys() | fitted_on.keys())
    assert (passes - scored - once).total() <= 3  # These show how much disk each takes.

    texts, before = [*fitted_on, *scored], passes.total()
    own = {"layer": "all", "pooling": "first", "dtype": "float32"}
    cached = sa.encode(texts, model, **own)
    assert passes.total() == before
    np.testing.assert_allclose(cached, sa.encode(texts, model, cache=False, **own), atol=1e-5)
