"""The NLI models under test, and a user's function as one."""

import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.models.compute.modes import restoring_modes
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood.labels import NliInput
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.scoring.nli import ENTAILMENT, NOT_ENTAILMENT
from syntactic_anomalies.stress.labels import (
    INVALID,
    Naming,
    answer_label,
    output_labels,
    spelling,
    with_two_way_rest,
)

_CALL_SIZE = 64

_Answer = int | str
"""A label's id, or the text of an answer that names none."""


@dataclass
class Answers:
    labels: dict[NliInput, int]
    two_way: bool = False
    """Known from the model's outputs, even if it happens to answer entailment every time."""
    details: dict[str, Any] = field(default_factory=dict)
    truncated: set[NliInput] = field(default_factory=set)
    invalid: dict[NliInput, str] = field(default_factory=dict)
    """What the model said, where that names no label."""


class Classifier(Protocol):
    """Making one checks it, and loads no weights yet."""

    def answer(self, model: LoadedModel, inputs: Sequence[NliInput]) -> Answers: ...


class FunctionClassifier:
    def __init__(self, ref: ModelRef, naming: Naming, processes: ProcessGroup) -> None:
        self._name, self._naming, self._processes = ref.name, naming, processes
        self._function = ref.function("predict")  # As a CrossEncoder has.
        try:
            inspect.signature(self._function).bind([])
        except TypeError:
            raise InputError(
                f"{ref.name} must take one argument: a list of (premise, hypothesis) pairs."
            ) from None
        except ValueError:
            pass  # Compiled functions have no signature to check.

    def _sample_answers(self, inputs: Sequence[NliInput]) -> list[int] | None:
        """This process's answers to a few of `inputs`. None on a fault, which `answer` names."""
        (labels,) = self._answer_share([inputs[:: math.ceil(len(inputs) / _CALL_SIZE)]])
        return None if isinstance(labels, InputError) else list(map(_label, labels))

    def answer(self, model: LoadedModel, inputs: Sequence[NliInput]) -> Answers:
        if self._processes.size > 1:  # Only its answers tell one function from another.
            sample = self._sample_answers(inputs)
            self._processes.check_same({f"the answers of {self._name}": sample})
        batches = [
            inputs[start : start + _CALL_SIZE] for start in range(0, len(inputs), _CALL_SIZE)
        ]
        given: list[_Answer] = []
        for answer in self._processes.map(self._answer_share, batches):
            if isinstance(answer, InputError):
                raise answer
            given += answer
        labels = dict(zip(inputs, map(_label, given), strict=True))
        invalid = {text: a for text, a in zip(inputs, given, strict=True) if isinstance(a, str)}
        # All models of a run share --labels, so it tells only of one that always says entailment.
        named = with_two_way_rest(self._naming).values() if set(given) == {ENTAILMENT} else ()
        two_way = NOT_ENTAILMENT in (*given, *named)
        return Answers(labels, two_way=two_way, invalid=invalid)

    def _answer_share(
        self, batches: Sequence[Sequence[NliInput]]
    ) -> list[list[_Answer] | InputError]:
        answers: list[list[_Answer] | InputError] = []
        with (
            progress.step(f"Asking {self._name}", sum(map(len, batches))) as advance,
            restoring_modes(getattr(self._function, "__self__", None)),
        ):
            try:
                for batch in batches:
                    output = self._function(list(batch))
                    answers.append(_read_output(output, len(batch), self._naming, self._name))
                    advance(len(batch))
            except InputError as error:
                # Returned and not raised, or the other processes would wait for this one.
                answers += [error] * (len(batches) - len(answers))
        return answers


def _label(answer: _Answer) -> int:
    return INVALID if isinstance(answer, str) else answer


def _read_output(output: Any, count: int, naming: Naming, name: str) -> list[_Answer]:
    values = np.asarray(output.tolist() if hasattr(output, "tolist") else output, dtype=object)
    if values.ndim not in (1, 2) or len(values) != count:
        raise InputError(
            f"{name} gave {str(output)[:60]} for {count} pairs. It must return a list with one "
            "label, or one row of scores, for each pair."
        )
    if values.ndim == 2:
        labels = output_labels(naming, values.shape[1], name)
        return [labels[best] for best in _best_scores(values, name)]
    ids = [answer_label(value, with_two_way_rest(naming)) for value in values]
    # Ids are a classifier's answers and not a slip, so counting them as wrong would mislead.
    if INVALID in ids and all(spelling(value).isdigit() for value in values):
        raise InputError(
            f"{name} answered {values[ids.index(INVALID)]!r:.60}, which names no label. Return "
            "names, or say what its answers mean, as in --labels contradiction,entailment,neutral."
        )
    return [str(v) if label == INVALID else label for v, label in zip(values, ids, strict=True)]


def _best_scores(values: np.ndarray, name: str) -> np.ndarray:
    try:
        scores = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} gave scores that are no numbers: {first_line(error)}") from error
    if np.isnan(scores).any():
        raise InputError(f"{name} gave NaN as a score.")
    return scores.argmax(axis=1)
