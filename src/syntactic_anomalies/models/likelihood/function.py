"""A user's function as a language model, such as an n-gram model or a server's client."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError, first_line, option_name
from syntactic_anomalies.core.garbage import collection_paused
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.likelihood.scorer import Contexts, Scorer
from syntactic_anomalies.models.likelihood.scores import TokenScores

FUNCTION = "function"
"""The `method` of its details."""
_SENTENCES_PER_CALL = 512


class FunctionScorer(Scorer):
    """Nothing tells when a function has changed, so its scores are not cached."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self._function = name, function
        self.details = {"method": FUNCTION, "convention": "What the user's function returned."}

    def score(self, texts: Sequence[str], contexts: Contexts = None) -> list[TokenScores]:
        if has_contexts := any(contexts or ()):
            check_takes_context(self.name, self._function)
        read = list(zip(texts, contexts or [""] * len(texts), strict=True))
        distinct, found = list(dict.fromkeys(read)), []
        with progress.step(f"Scoring with {self.name}", len(distinct)) as advance:
            for start in range(0, len(distinct), _SENTENCES_PER_CALL):
                part = distinct[start : start + _SENTENCES_PER_CALL]
                sentences, given = map(list, zip(*part, strict=True))
                answer = self._function(sentences, **{"context": given} if has_contexts else {})
                found += list(self._checked(answer, [text for text, _ in part])[:, None])
                advance(len(part))
        nats = dict(zip(distinct, found, strict=True))
        with collection_paused():
            return [TokenScores(each[0], [], nats[each]) for each in read]

    def _checked(self, answer: Any, sentences: Sequence[str]) -> np.ndarray:
        wanted = f"{self.name} must return one log-probability for each sentence of its list"
        if isinstance(answer, torch.Tensor):
            answer = answer.detach().cpu().double()
        try:
            nats = np.array(list(answer), np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"{wanted}: {first_line(error)}") from error
        if nats.shape != (len(sentences),):
            raise InputError(f"{wanted}, and gave the shape {nats.shape} for {len(sentences)}.")
        for fault, remedy in (
            (~np.isfinite(nats), "Each must be a finite number, so smooth a probability of 0."),
            (
                nats > 0,
                "No log-probability is above 0. Negate a surprisal or a loss, and take the log of "
                "a probability.",
            ),
        ):
            for row in np.flatnonzero(fault)[:1]:
                raise InputError(
                    f"{self.name} gave {nats[row]:g} for {sentences[row]!r:.80}. {remedy}"
                )
        return nats


def remark_on_function(name: str, dtype: str, start_token: str, **is_given: bool) -> None:
    """Name each option that was given and cannot reach a function. `is_given` has further ones."""
    is_given = {"dtype": dtype != "float32", "start_token": start_token != "auto"} | is_given
    for option in filter(is_given.get, is_given):
        remark(f"{option_name(option)} does not apply to {name}, which is a function.")


def check_takes_context(name: str, function: Callable[..., Any]) -> None:
    """Only the function knows whether it scores a text's end, so we cannot subtract a context."""
    with suppress(TypeError, ValueError):  # Some built-in functions have no signature.
        if "context" in inspect.signature(function).parameters:
            return
    raise InputError(
        f"The sentences have contexts, and {name} takes none. Give it a parameter `context`, a "
        "list with each sentence's, and return the log-probability of the sentence after it."
    )
