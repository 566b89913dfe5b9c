"""Other people's test files: which test each holds, and which rows belong together."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from syntactic_anomalies.corpus import Table, identity
from syntactic_anomalies.corpus.text import fold, sentence_id
from syntactic_anomalies.stress.generate.catalogue import TESTS, is_paired
from syntactic_anomalies.stress.layout import NUMERICAL, ORIGINAL, NliRow, Suite

_RELEASED_NAMES = {
    "taut2": "word_overlap",
    "dev_gram_swap": "spelling_swap",
    "dev_gram_keyboard": "spelling_keyboard",
    "dev_gram_contentword_swap_perturbed": "spelling_content_word",
    "dev_gram_functionword_swap_perturbed": "spelling_function_word",
    "quant_hard": NUMERICAL,
    "numerical_reasoning": NUMERICAL,
    "dev": ORIGINAL,
    "validation": ORIGINAL,
}
_FILE_NAME = re.compile(r"(?:multinli_\d\.\d_)?(.+?)(?:\.jsonl|\.txt)?", re.S | re.I)
_OWN_TEST = re.compile(r"(.+?)(?:[\s_-]+((?:mis)?matched))?", re.S | re.I)
_SPLITS = ("matched", "mismatched")
_AMOUNT = re.compile(r"(?:(?:more|less) than )?\S*\d\S*", re.I)


@lru_cache(maxsize=1024)
def name_test(name: str) -> tuple[str, str]:
    """The test and split that a file's name stands for. An unknown name is a test of its own."""
    whole = _FILE_NAME.fullmatch(name)
    assert whole is not None
    for spelling, test in ({test: test for test in TESTS} | _RELEASED_NAMES).items():
        for split in ("", *_SPLITS):
            if _letters(whole[1]) in (_letters(spelling + split), _letters(split + spelling)):
                return test, split or "test"
    parts = _OWN_TEST.fullmatch(whole[1])
    assert parts is not None
    return parts[1], (parts[2] or "test").lower()


@lru_cache(maxsize=1024)
def split_spelling(name: str) -> str:
    """MultiNLI's splits in one spelling, so that a test finds its original rows."""
    return _letters(name) if _letters(name) in _SPLITS else name


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def pair_ids_of(table: Table) -> list[str]:
    header = table.find("pairID")
    return table.texts(header) if header else [""] * len(table)


def regrouped(test: str, row: NliRow) -> NliRow:
    """The rows of one numerical sentence differ in their premises, but only in a number."""
    if test != NUMERICAL or not row.premise:
        return row
    return row._replace(group=sentence_id(_AMOUNT.sub("", row.premise)))


def link_to_originals(suite: Suite, pair_ids: dict[tuple[str, str], list[str]]) -> None:
    """Give each edited row the `source_id` of its original, where exactly one fits.

    Position is no guide, since released files leave rows out, and MultiNLI's ids repeat.
    """
    for (test, split), rows in suite.items():
        if test == ORIGINAL:
            continue
        originals = suite.get((ORIGINAL, split), []) if is_paired(test) else []
        own_ids, original_ids = pair_ids[test, split], pair_ids.get((ORIGINAL, split), [])
        use_ids = any(own_ids) and any(original_ids)
        keys = _link_keys(test, rows, own_ids if use_ids else [""] * len(rows))
        original_keys = _link_keys(
            test, originals, original_ids if use_ids else [""] * len(originals)
        )
        counts = Counter(keys), Counter(original_keys)
        by_key = dict(zip(original_keys, originals, strict=False))
        for index, (row, key) in enumerate(zip(rows, keys, strict=True)):
            if any(key[:2]) and counts[0][key] == counts[1][key] == 1:
                rows[index] = row._replace(source_id=by_key[key].source_id)
            else:
                rows[index] = row._replace(source_id=f"{test}/{row.source_id}")


def _link_keys(test: str, rows: Sequence[NliRow], ids: Sequence[str]) -> list[tuple[str, str, int]]:
    """What an edit leaves alone: the id, the other sentence and the label."""
    return [
        (pair_id, identity(row.hypothesis if test == "length_mismatch" else row.premise), row.label)
        for row, pair_id in zip(rows, ids, strict=False)
    ]
