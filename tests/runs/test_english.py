"""The detector that ships."""

import json
import re

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import ROOT, manifest

import syntactic_anomalies as sa

FOLDER = ROOT / "detectors/english"
GOOD = "The keys to the cabinet are on the table."
BAD = "The keys to the cabinet is on the table."


def test_it_is_small_pinned_and_names_no_local_path():
    files = [FOLDER / entry["path"] for entry in manifest(FOLDER)["probes"]]
    assert sorted(files) == sorted((FOLDER / "probes").iterdir())
    assert sum(path.stat().st_size for path in files) < 40_000
    assert not re.search(r'["=\s]~?/\w+/', json.dumps(manifest(FOLDER)))
    for words in (False, True):
        probe = sa.load_probe("english", words=words)
        assert re.fullmatch(r"FacebookAI/roberta-base@[0-9a-f]{40}", probe.model)
        assert len(probe.direction) == 768 and len(probe.clean_probabilities) > 999


def test_it_takes_no_other_layer():
    with pytest.raises(sa.InputError, match="layer"):
        sa.score("english", [GOOD], layer=1)


@pytest.mark.slow
def test_it_needs_no_parser_and_gives_no_warning(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("SYNTACTIC_ANOMALIES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("spacy.load", None)
    (tmp_path / "essay.txt").write_text(f"{GOOD} {BAD}\n", encoding="utf-8")
    code, printed, error = cli("locate", "english", tmp_path / "essay.txt")
    assert code == 0 and "Warning" not in error and "sentences of MultiNLI's premises" in error
    assert re.findall(r'"(\w+)",\d+,\d+,[\d.]+,1$', printed, re.M) == ["is"]
    assert not (tmp_path / "cache").exists()
    good, bad = sa.score("english", [GOOD, BAD])
    assert list(good) == ["sentence", "any", "flagged"]
    assert good["any"] < bad["any"] and not good["flagged"]


@pytest.mark.slow
def test_it_tells_colas_sentences_apart(shared):
    lines = (shared / "data/cola/out_of_domain_dev.tsv").read_text(encoding="utf-8").splitlines()
    _, labels, _, sentences = zip(*(line.split("\t") for line in lines), strict=True)
    found = [row["any"] for row in sa.score("english", sentences)]
    assert roc_auc_score(np.array(labels) == "0", found) > 0.75
