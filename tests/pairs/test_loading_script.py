import json
import os
import subprocess
import sys
from importlib import util

import pytest
from support import ROOT, SENTENCES, stored_rows
from treebanks import simple_clauses, write_treebank

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.pairs.layout import config_names

SCRIPT = ROOT / "dataset_scripts/syntactic_anomalies/syntactic_anomalies.py"


@pytest.fixture
def builder_class(monkeypatch):
    spec = util.spec_from_file_location("anomaly_script", SCRIPT)
    module = util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    spec.loader.exec_module(module)
    return module.SyntacticAnomalies


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(SENTENCES[:80]), encoding="utf-8")
    return tmp_path / "corpus.txt"


def rows_from(builder_class, config, **options):
    builder = builder_class(config_name=config, **options)
    builder.download_and_prepare()
    return {(config, split): rows.to_list() for split, rows in builder.as_dataset().items()}


def test_the_builder_gives_the_rows_of_build(builder_class, corpus, tmp_path):
    rows = {}
    for config in config_names(PAPER_ANOMALIES):
        rows |= rows_from(builder_class, config, corpus=str(corpus), seed=3)
    assert rows == stored_rows(sa.build(corpus, seed=3, out=tmp_path / "built"))


def test_the_builder_gives_an_optional_anomaly_with_its_columns(builder_class, corpus, tmp_path):
    rows = rows_from(builder_class, "agree_subject", corpus=str(corpus))
    built = stored_rows(sa.build(corpus, anomaly="agree_subject", out=tmp_path / "built"))
    assert rows == {place: found for place, found in built.items() if place[0] == "agree_subject"}
    assert rows["agree_subject", "train"][0]["answer"]


def test_a_changed_corpus_is_not_served_stale(builder_class, corpus):
    rows_from(builder_class, "verb_ob", corpus=str(corpus))
    corpus.write_text("\n".join(SENTENCES[80:110]), encoding="utf-8")
    rows = rows_from(builder_class, "verb_ob", corpus=str(corpus))
    assert rows["verb_ob", "train"][0]["sentence"] in SENTENCES[80:110]


def test_the_builder_takes_a_language(builder_class, tmp_path):
    trees = str(write_treebank(tmp_path / "a.conllu", simple_clauses("fr", 40)))
    rows = rows_from(builder_class, "verb_ob", corpus=trees, language="fr")
    built = stored_rows(sa.build(trees, language="fr", out=tmp_path / "built"))
    assert rows == {place: found for place, found in built.items() if place[0] == "verb_ob"}
    with pytest.raises(sa.InputError, match="not offered for French"):
        rows_from(builder_class, "mod_noun_content_only", corpus=trees, language="fr")


ON_OLD_DATASETS = """
import json, sys, datasets
script, corpus, folder = sys.argv[1:]
assert datasets.__version__ == "3.6.0"
loaded = [
    datasets.load_dataset(script, "mod_noun", corpus=corpus, trust_remote_code=True),
    datasets.load_dataset(folder, "mod_noun"),
]
assert all(found["train"].features["label"].names == ["normal", "perturbed"] for found in loaded)
print(json.dumps([{split: rows.to_list() for split, rows in found.items()} for found in loaded]))
"""


@pytest.mark.slow
def test_datasets_3_6_runs_the_script_and_loads_the_folder(corpus, tmp_path):
    old = ROOT / ".venv/datasets-3.6"
    if not old.is_dir():
        pytest.skip("needs datasets 3.6, which `make test` installs")
    folder = sa.build(corpus, out=tmp_path / "built")
    done = subprocess.run(
        [sys.executable, "-c", ON_OLD_DATASETS, SCRIPT.parent, corpus, folder],
        env=os.environ | {"PYTHONPATH": str(old), "HF_DATASETS_CACHE": str(tmp_path / "hf")},
        stdout=subprocess.PIPE,
        check=True,
    )
    expected = {
        s: rows for (config, s), rows in stored_rows(folder).items() if config == "mod_noun"
    }
    assert json.loads(done.stdout) == [expected, expected]
