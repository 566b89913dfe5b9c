"""Refusing whole sentences where the beginnings of sentences are expected."""

from collections.abc import Sequence

import regex

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.corpus.words import differing_spans, ends_unspaced
from syntactic_anomalies.pairs.counterfactuals.drafts import Draft
from syntactic_anomalies.pairs.counterfactuals.items import Half

_NEARLY_ALL = 0.8
_SENTENCE_END = regex.compile(r"""[.!?。！？]["'”’)]*$""")


def check_are_beginnings(drafts: Sequence[Draft]) -> None:
    """Of the rows that have no blank. Their answers would be scored after the end of the text."""
    whole = [draft for draft in drafts if _is_whole(*draft.halves)]
    # In a few rows this is another clause, as in "The men that the boys are watching".
    repeating = [draft for draft in drafts if _has_answer_after_cue(*draft.halves)]
    if len(repeating) >= _NEARLY_ALL * len(drafts):
        whole = whole or repeating
    if whole:
        half = whole[0].halves[0]
        raise InputError(
            f"{whole[0].place}: {half.text!r:.80} seems to go past the place of its answer "
            f"{half.answer.strip()!r}. {len(whole):,} of {len(drafts):,} rows look like whole "
            "sentences. End each text before its answer, or write ___ in the answer's place. If "
            "the answer does come next, end both texts with a space and ___."
        )


def _is_whole(*halves: Half) -> bool:
    """Both texts are at their end, or they differ in their very answers."""
    differing = differing_spans(*(half.text for half in halves))
    return all(map(_has_ended, halves)) or all(
        any(_holds(half.text[slice(*span)], half.answer) for span in spans)
        for half, spans in zip(halves, differing, strict=True)
    )


def _has_ended(half: Half) -> bool:
    """With its answer, or with a full stop after which the answer starts no new sentence."""
    text, answer = identity(half.text), identity(half.answer)
    if not answer:
        return half.text.endswith(half.answer)
    first = half.answer.strip()[0]
    if _SENTENCE_END.search(half.text) and first.isalpha() and not first.isupper():
        return True
    return f" {text}".endswith(answer if ends_unspaced(text) else f" {answer}")


def _has_answer_after_cue(base: Half, source: Half) -> bool:
    cue = differing_spans(base.text, source.text)[0][0]
    return _holds(base.text[cue[1] :], base.answer)


def _holds(text: str, answer: str) -> bool:
    text, answer = identity(text), identity(answer)
    return bool(answer) and (
        answer in text if ends_unspaced(answer) else f" {answer} " in f" {text} "
    )
