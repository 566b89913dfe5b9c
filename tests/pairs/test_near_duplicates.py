import itertools
import json
import warnings
import zlib
from collections import Counter

import datasets
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from support import SENTENCES, result_rows, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.pairs.loading import load_datasets
from syntactic_anomalies.pairs.near_duplicates import groups_and_templated, near_duplicate_groups
from syntactic_anomalies.pairs.splitting import split_of
from syntactic_anomalies.runs.probing.data import choose_tasks

OPTIONS = {"probe": "logreg", "analysis": "detection"}


def dated(sentence, year):
    return f"In {year}, {sentence[0].lower()}{sentence[1:]}"


def reversed_words(sentence):
    return " ".join(sentence.split()[::-1])


def hashed_bigrams(sentences):
    vectors = np.zeros((len(sentences), 512))
    for vector, sentence in zip(vectors, sentences, strict=True):
        for bigram in itertools.pairwise(sentence.split()):
            vector[zlib.crc32(" ".join(bigram).encode()) % 512] = 1
    return vectors


def pairs_dataset(sentences, perturb=reversed_words):
    rows = [
        {"sentence": text, "perturbed": label, "pair_id": sentence}
        for sentence in sentences
        for label, text in enumerate((sentence, perturb(sentence)))
    ]
    return datasets.Dataset.from_list(rows)


@pytest.mark.parametrize(
    ("other", "alike"),
    [
        ("The council opened the new bridge in 2,004.", True),
        ("The council opened the new library in 1998.", True),
        ("Finally, the town council opened the new bridge in 1998", True),
        ("The council closed the old library in 1998.", False),
    ],
)
def test_what_counts_as_a_near_duplicate(other, alike):
    first, second = near_duplicate_groups(["The council opened the new bridge in 1998.", other])
    assert (first == second) == alike


def test_groups_do_not_depend_on_order_and_distinct_sentences_stay_apart():
    sentences = [*SENTENCES[:300], *(f"{text[:-1]} again." for text in SENTENCES[:300])]
    groups = near_duplicate_groups(sentences)
    assert groups[:300].tolist() == groups[300:].tolist() and len(set(groups)) == 300
    assert near_duplicate_groups(sentences[::-1]).tolist() == groups[::-1].tolist()


def test_a_template_is_warned_of_and_many_copies_of_one_sentence_are_one_group():
    words = [[f"{kind}{letter}" for letter in "abcdef"] for kind in ("cat", "sees", "dog")]
    template = ["The {} {} the {}.".format(*chosen) for chosen in itertools.product(*words)]
    with pytest.warns(UserWarning, match="216 sentences seem to be made from a template"):
        assert len(set(near_duplicate_groups(template))) == 216
    names = ["".join(letters) for letters in itertools.product("abcdef", repeat=3)]
    with warnings.catch_warnings(action="error"):
        groups = near_duplicate_groups([f"Our guest {name} left early today." for name in names])
    assert len(set(groups)) == 1


def test_a_build_keeps_copies_in_one_split_and_other_sentences_in_theirs(tmp_path):
    copied = [text for text in SENTENCES if text.startswith("The ")][:33]
    others = [text for text in SENTENCES if text not in copied][:100]
    copies = {dated(text, year): text for text in copied for year in range(1990, 2000)}
    (tmp_path / "corpus.txt").write_text("\n".join([*copies, *others]), encoding="utf-8")
    out = sa.build(tmp_path / "corpus.txt", anomaly="mod_noun", out=tmp_path / "data")
    splits = {
        row["sentence"]: split
        for (config, split), rows in stored_rows(out).items()
        for row in rows
        if config == "mod_noun" and not row["label"]
    }
    places = {(copies[text], split) for text, split in splits.items() if text in copies}
    assert len(places) == len(dict(places)) > 5
    kept = [split == split_of(text, 0) for text, split in splits.items() if text in others]
    assert len(kept) > 20 and all(kept)
    assert json.loads((out / "build.json").read_text())["near_duplicates"] == {
        "sentences": 330,
        "groups": 33,
    }
    assert "330 sentences in 33 groups" in (out / "README.md").read_text(encoding="utf-8")


def test_copies_cannot_be_learned_by_heart_and_do_not_narrow_the_interval(tmp_path):
    def shuffled(sentence):
        """The order depends on the sentence and not on its year, so it is there to be learned."""
        words = sentence.split()
        seed = zlib.crc32(" ".join(words[2:]).encode())
        return " ".join([*words[:2], *np.random.default_rng(seed).permutation(words[2:])])

    def accuracy(years):
        copies = [
            dated(shuffled(f"In 0, {text}")[6:], y) for text in SENTENCES[:250] for y in years
        ]
        trainer = sa.ProbeTrainer(hashed_bigrams, pairs_dataset(copies, shuffled), **OPTIONS)
        trainer.train()
        return result_rows(trainer.save(tmp_path / str(len(years))), metric="accuracy")[0]

    once, copied = accuracy([1990]), accuracy(range(1990, 2000))
    assert copied["value"] < 0.7 and copied["n"] > 5 * once["n"]
    assert copied["ci_high"] - copied["ci_low"] > 0.6 * (once["ci_high"] - once["ci_low"]) > 0.05


def test_near_duplicates_across_given_splits_are_left_out(notes):
    texts = {"train": SENTENCES[:40], "validation": SENTENCES[40:60], "test": SENTENCES[30:40]}
    texts["test"] = [*texts["test"], *SENTENCES[60:80]]
    data = {
        split: pairs_dataset([dated(text, year) for text in own])
        for year, (split, own) in enumerate(texts.items(), 1990)
    }
    (task,) = choose_tasks(load_datasets(data, None), []).tasks
    assert len(task.test) == 40 and "left out 20 of 60 test sentences" in notes[0]


def test_too_few_groups_is_the_cause_named():
    splits = {"train": SENTENCES[:40], "validation": SENTENCES[40:50]}
    splits["test"] = [dated(text, year) for text in SENTENCES[50:53] for year in range(1990, 2000)]
    with pytest.raises(sa.InputError, match="3 test pairs once near-duplicates count as one"):
        sa.ProbeTrainer("bow", {split: pairs_dataset(texts) for split, texts in splits.items()})


def test_a_small_sample_of_a_template_is_no_group_and_the_conditions_of_an_item_are():
    words = [[f"{kind}{letter}" for letter in "abcdef"] for kind in ("cat", "sees", "dog")]
    template = ["The {} {} the {}.".format(*chosen) for chosen in itertools.product(*words)]
    sample = np.random.default_rng(0).choice(template, 40, replace=False).tolist()
    assert np.bincount(groups_and_templated(sample)[0]).max() > 20
    assert np.bincount(groups_and_templated(sample, is_test_set=True)[0]).max() < 5
    conditions = list(itertools.product(("this", "that"), ("often", "never"), ("here", "there")))
    items = [f"{a} cat{n} {b} sees{n} the dog{n} {c}" for n in "abcdef" for a, b, c in conditions]
    groups, templated = groups_and_templated(items, is_test_set=True)
    assert np.bincount(groups).tolist() == [8] * 6 and not templated.any()


def test_a_test_set_has_the_groups_that_comparing_every_two_sentences_gives():
    rng, words = np.random.default_rng(0), [f"w{a}{b}" for a in "abcdefgh" for b in "abcdefgh"]
    seeds = [rng.choice(words, length).tolist() for length in rng.integers(3, 12, 100)]
    texts = [*seeds, *([*seed[rng.integers(3) :], rng.choice(words)] for seed in seeds)]
    groups, _ = groups_and_templated(list(map(" ".join, texts)), is_test_set=True)
    bags = list(map(Counter, texts))
    links = [[5 * (a & b).total() >= 2 * (a.total() + b.total()) for b in bags] for a in bags]
    count, expected = connected_components(np.array(links))
    assert 100 < count < 190
    assert np.array_equal(groups[:, None] == groups, expected[:, None] == expected)
