"""What random_edit changes, and all that it must leave alone."""

import os
import re
import subprocess
import sys
from collections import Counter
from random import Random

import pytest
from anomalies.hand_parsed import sentence
from support import outside

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import apply, parse
from syntactic_anomalies.anomalies.editor import edit
from syntactic_anomalies.anomalies.english.spelling import fitting_article
from syntactic_anomalies.anomalies.english.vocabulary import random_word
from syntactic_anomalies.anomalies.sites import NewWord, Rewrite
from syntactic_anomalies.corpus.words import bare_word_spans

PLAIN = "The old farmer sold his brown horse to Ann last week."
TEXTS = [
    PLAIN,
    "She said, “The well-known owl doesn’t eat an apple (or a pear) every day.”",
    "In 1990 I couldn't pay $5 for the boys' tickets, so we left the U.S.",
    "Dogs bark!",
]
OWL = "The/DT/det/1 owl/NN/nsubj/2 sees/VBZ/ROOT/2 a/DT/det/4 mouse/NN/dobj/2"
THE, NOUN, SEES, A, MOUSE = (range(n, n + 1) for n in range(5))
EGG, OF = NewWord("egg", is_content=True), NewWord("of", is_content=False)


def words(text):
    return [text[start:end].lower() for start, end in bare_word_spans(text)]


def edits(parser, text, count, **options):
    (doc,) = parse(parser, [text])
    return [apply("random_edit", doc, seed=seed, **options) for seed in range(count)]


def growth(pair):
    return len(words(pair.perturbed)) - len(words(pair.original))


@pytest.mark.parametrize(
    ("run", "new", "marked", "content"),
    [
        (THE, (EGG, OF, THE), "[Egg of the] owl sees a mouse.", "egg owl sees mouse"),
        (MOUSE, (MOUSE, OF, EGG), "The owl sees a [mouse of egg].", "owl sees mouse egg"),
        (range(3), (SEES,), "[Sees] a mouse.", "sees mouse"),
        (range(2, 5), (SEES,), "The owl [sees].", "owl sees"),
        (range(5), (MOUSE, THE, A, SEES, NOUN), "[Mouse the a sees owl].", "mouse sees owl"),
    ],
)
def test_a_rewrite_has_its_capital_span_and_content_words(run, new, marked, content):
    pair = edit(sentence(OWL), [Rewrite(run, new)])
    ((start, end),), text = pair.perturbed_spans, pair.perturbed
    assert f"{text[:start]}[{text[start:end]}]{text[end:]}" == marked
    assert (pair.content_original, pair.content_perturbed) == ("owl sees mouse", content)


def test_an_inserted_word_must_suit_the_article_before_it():
    assert "a or an" in edit(sentence(OWL), [Rewrite(MOUSE, (EGG, MOUSE))]).reason
    assert "a or an" in edit(sentence(OWL), [Rewrite(A, (A, EGG))]).reason


@pytest.mark.parametrize("text", TEXTS)
def test_only_the_words_of_one_span_change(parser, text):
    for pair in edits(parser, text, 200):
        new = pair.perturbed
        assert pair.n_edits == len(pair.original_spans) == len(pair.perturbed_spans) == 1
        assert outside(text, pair.original_spans) == outside(new, pair.perturbed_spans)
        assert words(new[slice(*pair.perturbed_spans[0])])
        assert words(text[slice(*pair.original_spans[0])])
        assert new[0].isupper() and new[-1] == text[-1] and not re.search(r"  | [,.!)”]|[(“] ", new)
        assert re.findall("[,()“”]", new) == re.findall("[,()“”]", text)
        assert not re.search(r"“[a-z]|\bi\b|\bann\b|[a-z] (The|She|In|Dogs)\b", new)
        for article, word in re.findall(r"\b([Aa]n?) (\w+)", new):
            assert fitting_article(word) == article.lower()
        shorter, longer = sorted((words(text), words(new)), key=len)
        assert shorter != longer and len(shorter) >= 2 and Counter(shorter) <= Counter(longer)


def test_the_kinds_are_equally_likely_and_take_every_size(parser):
    pairs = edits(parser, PLAIN, 600)
    sizes = list(map(growth, pairs))
    kinds = Counter((size > 0) - (size < 0) for size in sizes)
    assert set(sizes) == set(range(-5, 6)) and all(160 < n < 240 for n in kinds.values())
    windows = [PLAIN[slice(*pair.original_spans[0])] for pair in pairs if not growth(pair)]
    assert max(len(words(window)) for window in windows) == 5


def test_a_short_sentence_gets_the_kinds_that_fit(parser):
    sizes = Counter(map(growth, edits(parser, "The dog barks.", 200)))
    assert set(sizes) == {-1, 1, 2, 3, 4, 5} and 80 < sizes[-1] < 120


def test_options_and_quote_style_keep_the_edit(parser):
    assert edits(parser, PLAIN, 20, max_edits=1) == edits(parser, PLAIN, 20)
    assert all(p.perturbed.islower() for p in edits(parser, PLAIN.lower(), 50, lower_case=True))
    straight, curly = (edits(parser, f"My aunt doesn{mark}t like dogs.", 20) for mark in "'’")
    assert [p.perturbed.replace("'", "’") for p in straight] == [p.perturbed for p in curly]


def test_inserted_words_are_plain_and_varied():
    rng = Random(0)
    drawn = Counter(random_word(rng).text for _ in range(5000))
    assert all(re.fullmatch("[a-z]{2,}", word) for word in drawn) and len(drawn) > 500
    assert min(drawn[word] for word in ("of", "the", "hand", "work")) > 5


def test_another_process_makes_the_same_edits():
    texts = [PLAIN.replace("Ann", name) for name in ("Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus")]
    code = f"import syntactic_anomalies as sa; print(sa.perturb({texts}, 'random_edit', seed=3))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    found = sa.perturb(texts, "random_edit", seed=3)
    assert printed.strip() == str(found) and any(len(text) > len(PLAIN) for text in found)
