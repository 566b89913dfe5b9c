import pytest
from pairs.test_building import check_invariants, corpus, pair_counts
from support import SENTENCES, manifest, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import PAPER_ANOMALIES, parse
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, parser_location
from syntactic_anomalies.pairs.building.outcomes import NO_EDIT, OTHER_EDIT

TRANSFORMER = "en_core_web_trf"


@pytest.fixture
def second_parser(parser, tmp_path, monkeypatch):
    """The first parser, but it sees no modifier of an object. Gives its name and what it read."""
    read = []

    def parse_again(_grammar, _parser, texts):
        read.extend(texts)
        docs = parse(parser, texts)
        for token in (token for doc in docs for token in doc):
            if token.dep_ in ("amod", "compound") and token.head.dep_ == "dobj":
                token.dep_ = "dep"
        return docs

    monkeypatch.setattr("syntactic_anomalies.pairs.building.outcomes.parse_again", parse_again)
    monkeypatch.setattr(
        "syntactic_anomalies.anomalies.english.grammar.load_parser", lambda _: parser
    )
    monkeypatch.setattr(
        "syntactic_anomalies.pairs.building.outcomes.parser_release", lambda _: "v2"
    )
    return "second", read


def test_an_edit_stays_only_if_both_give_it_and_the_card_counts_the_rest(second_parser, tmp_path):
    name, read = second_parser
    texts = ["The old dog sleeps.", "The old cat wants warm milk.", "She wants cold tea.", "It is."]
    out = sa.build(
        corpus(tmp_path, texts), anomaly="mod_noun", check_parser=name, out=tmp_path / "a"
    )
    rows = [row for (c, _), rows in stored_rows(out).items() if c == "mod_noun" for row in rows]
    assert [row["sentence"] for row in rows] == ["The old dog sleeps.", "The dog old sleeps."]
    assert sorted(read) == sorted(texts[:3])
    built = manifest(out, "build.json")
    assert {NO_EDIT.reason: 1, OTHER_EDIT.reason: 1}.items() < built["skipped"]["mod_noun"].items()
    assert "| `mod_noun` | 3 | 2 | 66.7% |" in (out / "README.md").read_text()
    assert "--check-parser second" in " ".join(built["command"])
    assert sa.perturb(texts, "mod_noun", check_parser=name) == ["The dog old sleeps.", *[None] * 3]


def test_it_reads_no_more_for_an_anomaly_that_has_its_pairs(second_parser, tmp_path, monkeypatch):
    name, read = second_parser
    monkeypatch.setattr("syntactic_anomalies.pairs.building.outcomes.CHUNK", 10)

    def rare(doc):
        return sa.Swap(1, 2) if len(doc.text) % 10 == 0 else None

    out = sa.build(anomaly=["verb_ob", rare], max_pairs=10, check_parser=name, out=tmp_path / "a")
    assert pair_counts(out)["rare"] == pair_counts(out)["verb_ob"] == 10
    assert manifest(out, "build.json")["examined"] > 80
    assert 10 <= sum(len(text) % 10 > 0 for text in read) <= 20


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (DEFAULT_PARSER, "is the first parser too"),
        ("en_core_web_xl", "Run `syntactic-anomalies setup --parser en_core_web_xl`"),
    ],
)
def test_a_second_parser_that_cannot_check_is_refused_before_reading(tmp_path, name, cause):
    with pytest.raises(sa.InputError, match=cause):
        sa.build(tmp_path / "absent.txt", check_parser=name, out=tmp_path / "out")


@pytest.mark.slow
def test_the_transformer_mends_an_attachment_with_the_same_rows_in_any_process(tmp_path):
    assert parser_location(TRANSFORMER), f"Run `syntactic-anomalies setup --parser {TRANSFORMER}`."
    misread = "You should treat all pets like children."
    assert sa.perturb([misread], "verb_ob") == ["You all pets like children should treat."]
    assert sa.perturb([misread], "verb_ob", check_parser=TRANSFORMER) == [None]

    source, options = (
        corpus(tmp_path, SENTENCES[:70]),
        {"check_parser": TRANSFORMER, "max_pairs": 20},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("syntactic_anomalies.pairs.building.outcomes.CHUNK", 10)
        one = sa.build(source, **options, out=tmp_path / "one")
        two = sa.build(source, **options, num_proc=2, out=tmp_path / "two")
    check_invariants(one)
    assert stored_rows(one) == stored_rows(two)
    assert [pair_counts(one)[name] for name in PAPER_ANOMALIES] == [20] * 4
    assert (one / "README.md").read_text() == (two / "README.md").read_text()
