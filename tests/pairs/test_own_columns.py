"""The columns that agree_subject adds to its rows."""

import datasets
import pytest
from support import result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.pairs.loading import load_test_sets

COLUMNS = ["distance", "attractors", "number", "answer", "answer_start"]
EXPECTED = {
    "The keys to the cabinet are on the table.": ["4", "1", "plural", "are", "24"],
    "The key to the cabinet are on the table.": ["4", "1", "singular", "is", "23"],
    "The child doesn’t like cold soup.": ["1", "0", "singular", "doesn’t", "10"],
    "The children doesn’t like cold soup.": ["1", "0", "plural", "don’t", "13"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    corpus = tmp_path_factory.mktemp("subject") / "in.txt"
    corpus.write_text("\n".join(list(EXPECTED)[::2]), encoding="utf-8")
    return sa.build(corpus, anomaly=["agree_subject", "agree_shift"], out=corpus.parent / "data")


@pytest.mark.parametrize("in_memory", [False, True])
def test_they_are_kept_columns(folder, in_memory):
    source = datasets.load_dataset(str(folder), "agree_subject") if in_memory else folder
    ((_, (pairs,)),) = load_test_sets([source], configs=["agree_subject"], splits=[])
    cells = zip(*(pairs.kept[name] for name in COLUMNS), strict=True)
    assert dict(zip(pairs.sentences, map(list, cells), strict=True)) == EXPECTED


def test_prefer_breaks_its_figures_down_by_them(folder, tiny_model, tmp_path, no_report):
    sa.prefer(tiny_model("gpt2"), data=folder, by=["distance", "attractors"], out=tmp_path / "out")
    subsets = {row["subset"] for row in result_rows(tmp_path / "out")}
    assert {"distance=1", "distance=4", "attractors=0", "attractors=1"} <= subsets


def test_other_configs_lack_them_and_the_card_explains_them(folder):
    configs = ["agree_shift", "agree_subject_content_only"]
    ((_, tests),) = load_test_sets([folder], configs=configs, splits=[])
    assert [list(pairs.kept) for pairs in tests] == [["split"], ["split"]]
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert all(f"| `{name}` |" in card for name in COLUMNS)
