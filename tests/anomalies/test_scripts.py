"""The filter, the editor and the search for duplicates in scripts other than Latin."""

import random
import re

import pytest
import spacy
from spacy.tokens import Doc
from support import stored_rows
from treebanks import conllu

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import check_markup
from syntactic_anomalies.anomalies.editor import edit
from syntactic_anomalies.anomalies.text_checks import has_inner_stop
from syntactic_anomalies.anomalies.ud import sentence_filter
from syntactic_anomalies.anomalies.ud.grammar import UDGrammar
from syntactic_anomalies.anomalies.ud.languages import language_spec
from syntactic_anomalies.anomalies.words import cased_like
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.corpus.sentences import split_foreign_sentences
from syntactic_anomalies.corpus.tokenized import ends_tokenized
from syntactic_anomalies.corpus.words import bare_word_spans
from syntactic_anomalies.pairs.near_duplicates import near_duplicate_groups

VOCAB = spacy.blank("xx").vocab

check_text = UDGrammar(language_spec("de")).check_text


def doc_of(notation):
    """A bar parts tokens with no space between them. The first is a finite verb and the root."""
    words, gaps = zip(*re.findall(r"([^ |]+)([ |]?)", notation), strict=True)
    rest = len(words) - 1
    return Doc(
        VOCAB,
        words=list(words),
        spaces=[gap == " " for gap in gaps],
        pos=["VERB"] + ["NOUN"] * rest,
        morphs=["VerbForm=Fin"] + [""] * rest,
        heads=[0] * len(words),
        deps=["ROOT"] + ["dep"] * rest,
    )


def edited(code, notation, site):
    return edit(doc_of(notation), [site], grammar=UDGrammar(language_spec(code)))


def swap(index):
    return sa.Swap(range(index, index + 1), range(index + 1, index + 2))


@pytest.mark.parametrize(
    "text",
    [
        "NHKが番組を作った。",
        "iPhoneを店で買った！",
        "「猫が寝ている。」",
        "（他已经走了。）",
        "営業は朝~夜です。",
        "ジャン=ポールが来た。",
        "वह BBC में काम करता है।",
        "\u200fاو به خانه می\u200cرود.\u200f",
        "وہ گھر گیا۔",
        "هل ذهب إلى البيت؟",
        "კატა სახლში სძინავს.",
        "Πού είναι η γάτα;",
        "Կատուն քնած է։",
        "Կատուն քնած է:",
        "ድመቷ ተኛች።",
        "ድመቷ ተኛች፡፡",
        "แมวกินปลา",
        "Âşık bir türkü söyledi.",
        "Ġanni xtara l-ħobż.",
    ],
)
def test_a_plain_sentence_passes_in_any_script(text):
    assert (check_text(text, False) or check_markup(text)) is None


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("猫が寝て、", "has no final stop"),
        ("※猫が寝た。", "does not start with a word"),
        ("猫（三毛が寝た。", "cut off"),
        ("猫が\x07寝た。", "unprintable"),
        ("Die Kat\u200dze schläft.", "unprintable"),
        ("Η ΓΑΤΑ ΚΟΙΜΑΤΑΙ.", "written in capitals"),
        ("η γάτα κοιμάται.", "does not start with a capital"),
        ("Die Katze schläft;", "does not end in"),
        ("The Ġcat Ġsleeps.", "markup"),
    ],
)
def test_a_faulty_sentence_is_skipped_for_its_fault(text, reason):
    assert reason in (check_text(text, False) or check_markup(text)).reason


def test_a_treebank_without_capitals_and_stops_needs_neither():
    texts, latin = ["puella rosam amat", "canis currit", "Marcus venit."], language_spec("la")
    conventions = sentence_filter.conventions_of(latin, texts)
    assert sentence_filter.check_sentence(latin, doc_of(texts[0]), False, conventions) is None
    assert sentence_filter.conventions_of(latin, texts[2:]) == (True, True)
    assert sentence_filter.conventions_of(latin, []) == (True, True)


def test_reduplication_is_no_stutter():
    doc = doc_of("Geldi yavaş yavaş|.")
    assert UDGrammar(language_spec("tr")).check_sentence(doc, False) is None
    assert "stutter" in UDGrammar(language_spec("de")).check_sentence(doc, False).reason


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        ("猫|が|寝た|。|犬|も|寝た|。", True),
        ("वह आया|। हम गए|।", True),
        ("Πού είσαι|; Έλα εδώ|.", True),
        ("კატა სძინავს|. ძაღლი ყეფს|.", True),
        ("「|寝る|。|」|と|言った|。", False),
        ("Yahoo|!|で|調べた|。", False),
        ("وصل د|. سمير أمس|.", False),
        ("बहुत समूह|.|.|.|आए|।", False),
    ],
)
def test_a_second_sentence_is_found_without_a_capital(notation, expected):
    assert has_inner_stop(doc_of(notation), False) is expected


@pytest.mark.parametrize(
    "marked",
    [
        "猫が寝た。|「もう寝る。おやすみ。」と言った！？|犬も寝た。",
        "他说：“好。”|然后走了。",
        "वह आया। |हम गए।|वे रुके।",
        "وہ آیا۔ |ہم گئے۔",
        "კატა სძინავს. |ძაღლი ყეფს.",
        "Πού είσαι; |Έλα εδώ.",
        "Das heißt λόγος; Platon nutzt es.",
    ],
)
def test_raw_text_is_cut_at_its_scripts_stops(marked):
    found = split_foreign_sentences(marked.replace("|", ""), re.compile(""), False)
    assert found == [sentence.strip() for sentence in marked.split("|")]


def test_a_loose_stop_shows_tokenised_text():
    assert ends_tokenized("वह आया ।") and not ends_tokenized("Il vient ?")


@pytest.mark.parametrize(
    ("code", "notation", "site", "expected"),
    [
        ("ja", "猫|が|魚|を|食べた|。", swap(2), "猫が[を魚]食べた。"),
        ("ja", "猫|が|魚|を|食べた|。", sa.Replace(3, "に"), "猫が魚[に]食べた。"),
        ("ja", "猫|が|魚|を|食べた|。", sa.Replace(3, ""), "猫が魚[食べた]。"),
        ("ja", "猫|は|、|寝た|。", sa.Replace(1, ""), "[猫]、寝た。"),
        (
            "ja",
            "Love|が|web|で|流れた|。",
            sa.Swap(range(1), range(2, 3)),
            "[web]が[Love]で流れた。",
        ),
        ("ja", "「|猫|」|を|見た|。", sa.Swap(range(3), range(3, 4)), "[を「猫」]見た。"),
        ("ja", "曲|Blue Sky|を|歌う|。", sa.Swap(range(1, 3), range(3, 4)), "曲[をBlue Sky]歌う。"),
        ("th", "แมว|กิน|ปลา แล้ว|นอน", swap(3), "แมวกินปลา [นอนแล้ว]"),
        ("hi", "वह घर में है|।", swap(1), "वह [में घर] है।"),
        ("ar", "ذهب ل|لبيت أمس|؟", sa.Replace(1, "ب"), "ذهب [بلبيت] أمس؟"),
        ("he", 'צה"ל הודיע היום|.', swap(0), '[הודיע צה"ל] היום.'),
        ("ka", "შავი კატა სძინავს|.", swap(0), "[კატა შავი] სძინავს."),
        ("tr", "Ilık içecek geldi|.", swap(0), "[İçecek ılık] geldi."),
        ("tr", "İyi ışık geldi|.", swap(0), "[Işık iyi] geldi."),
        ("la", "puella rosam amat", swap(0), "[rosam puella] amat"),
    ],
)
def test_an_edit_keeps_the_scripts_spacing_and_case(code, notation, site, expected):
    pair = edited(code, notation, site)
    text = pair.perturbed
    for start, stop in reversed(pair.perturbed_spans):
        text = f"{text[:start]}[{text[start:stop]}]{text[stop:]}"
    assert text == expected


@pytest.mark.parametrize(
    ("code", "notation", "site", "reason"),
    [
        ("ja", "猫|が|寝た|。", swap(2), "final full stop"),
        ("ja", "「|猫|」|を|見た|。", swap(2), "quotes or brackets"),
        ("ja", "NHK|の|BS|を|見た|。", swap(1), "fuse two words"),
        ("th", "ดู NHK ทุก|วัน", sa.Swap(range(1, 2), range(3, 4)), "misplace a space"),
        ("ar", "ذهب ل|لبيت أمس|.", swap(1), "split a word"),
    ],
)
def test_a_swap_is_skipped_if_it_would_spoil_the_spelling(code, notation, site, reason):
    assert reason in edited(code, notation, site).reason


def test_turkish_keeps_its_two_letters_i_apart():
    assert edited("tr", "İyi Irmak geldi|.", swap(1)).content_original == "iyi ırmak geldi"
    assert cased_like(doc_of("İstedi|.")[0], "istediler", "tr") == "İstediler"


def test_duplicates_without_spaces_differ_only_in_marks_and_never_in_order():
    assert identity("猫が、NHKを見た。") == identity("猫が nhk を見た") != identity("が猫NHKを見た")


@pytest.mark.parametrize(
    "texts",
    [
        (
            "昨日は駅の近くの店で新しい本を3冊買いました。",
            "昨日は駅の近くの店で新しい雑誌を12冊買いました。",
            "今日は家の近くの川で大きい魚を釣りました。",
        ),
        (
            "他昨天在车站旁边买了一本书。",
            "她昨天在车站旁边买了一本书。",
            "他今天在家里看了一天电视。",
        ),
        (
            "เมื่อวานฉันซื้อหนังสือใหม่ที่ร้านใกล้สถานี",
            "เมื่อวานเขาซื้อหนังสือใหม่ที่ร้านใกล้สถานี",
            "วันนี้ฉันกินข้าวกับเพื่อนที่บ้าน",
        ),
    ],
)
def test_near_duplicates_are_found_without_spaces(texts):
    first, near, other = near_duplicate_groups(texts)
    assert first == near != other


def test_long_sentences_are_not_alike_for_sharing_an_alphabet():
    rng, letters = random.Random(0), "กขคงจชดตทนบปพมยรลวสห"
    texts = ["".join(rng.choices(letters, k=150)) for _ in range(20)]
    assert len(set(near_duplicate_groups(texts))) == len(texts)


def test_an_own_rule_builds_japanese_pairs_whose_spans_mark_words(tmp_path):
    clauses = [
        f"{subject}/NOUN/nsubj/5 +が/ADP/case/1 +{thing}/NOUN/obj/5 +を/ADP/case/3 "
        f"+{verb}/VERB/root/0/Past +。/PUNCT/punct/5"
        for subject, thing, verb in [("猫", "魚", "食べた"), ("NHK", "番組", "作った")]
    ]
    path = tmp_path / "ja.conllu"
    path.write_text("".join(conllu(clause, end="") for clause in clauses), encoding="utf-8")
    out = sa.build(path, language="ja", anomaly={"own": lambda _: swap(2)}, out=tmp_path / "o")
    rows = [row for (name, _), rows in stored_rows(out).items() if name == "own" for row in rows]
    marked = {
        "".join(
            row["sentence"][start:stop]
            for start, stop in bare_word_spans(row["sentence"])
            if row["span_starts"][0] <= start < row["span_ends"][0]
        )
        for row in rows
    }
    assert marked == {"魚を", "を魚", "番組を", "を番組"}
