"""A classifier or a generative model under test. Its scores are cached, so a killed run resumes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.likelihood.labels import AnswerLogProbs, LabelLogits, NliInput
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.loading.pretrained import is_generative, read_config
from syntactic_anomalies.models.loading.transformer import Head
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.scoring.nli import ALL_LABELS, NOT_ENTAILMENT, label_id
from syntactic_anomalies.stress.evaluate.classifiers import Answers
from syntactic_anomalies.stress.evaluate.prompts import DEFAULT_PROMPT, answers_to
from syntactic_anomalies.stress.labels import Naming, output_labels, spelling


class TransformerClassifier:
    def __init__(
        self,
        ref: ModelRef,
        naming: Naming,
        prompt: str | None,
        *,
        chat_template: bool = True,
        start_token: str = "auto",
    ) -> None:
        if isinstance(ref.source, str) and Path(ref.source).is_file():
            raise InputError(
                f"{ref.source} is a file. Name a model's folder, or python:FILE.py:FUNCTION."
            )
        self._prompt = prompt or DEFAULT_PROMPT
        self._answers = answers_to(self._prompt, naming) if is_generative(ref) else {}
        self._labels = list(self._answers.values()) or _model_labels(ref, naming)
        self._chat_template, self._start_token = chat_template, start_token
        for option, is_given in (("--prompt", prompt), ("--start-token", start_token != "auto")):
            if is_given and not self._answers:
                remark(f"{option} does not apply to {ref.name}, which is a classifier.")

    def answer(self, model: LoadedModel, inputs: Sequence[NliInput]) -> Answers:
        logits, labels = model.checked(self._logits(model)), self._labels
        stored = model.stored(logits)
        stored.ensure(inputs)
        scores = stored.read(logits.outputs[0], inputs)
        answers = dict(zip(inputs, (labels[best] for best in scores.argmax(axis=1)), strict=True))
        details = logits.details | {"labels": [ALL_LABELS[label] for label in labels]}
        if self._answers:
            details["answer_probability"] = float(np.exp(scores).sum(axis=1).mean())
            _remark_on_answers(model.name, details)
        return Answers(answers, NOT_ENTAILMENT in labels, details, logits.truncated)

    def _logits(self, model: LoadedModel) -> LabelLogits | AnswerLogProbs:
        if not self._answers:
            return LabelLogits(model.transformer("classifier"))
        head: Head = "seq2seq_lm" if read_config(model.ref).is_encoder_decoder else "causal_lm"
        return AnswerLogProbs(
            model.transformer(head),
            self._prompt,
            list(self._answers),
            chat_template=self._chat_template,
            start_token=self._start_token,
        )


def _remark_on_answers(name: str, details: dict[str, Any]) -> None:
    share = details["answer_probability"]
    text = f"The answers hold {share:.1%} of the probability of {name}, on average."
    if share < 0.5:
        text += " It would mostly say something else, so its figures only rank the answers."
        if details["chat_template"]:
            text += " If it is a base model, pass --no-chat-template."
    remark(text)


def _model_labels(ref: ModelRef, naming: Naming) -> list[int]:
    """The label of each output, from the config alone, so that a fault shows before any work."""
    name = ref.name
    config = read_config(ref)
    names = [str(config.id2label[index]) for index in range(config.num_labels)]
    if len(names) not in (2, 3):
        raise InputError(f"{name} has {len(names)} outputs. An NLI model has two or three.")
    by_name = [naming.get(spelling(n)) if spelling(n) in naming else label_id(n) for n in names]
    own = {str(index): label for index, label in enumerate(by_name) if label is not None}
    if len(own) < len(names) and not naming:
        raise InputError(
            f"{name} calls its labels {', '.join(names)}, and models differ in their order. If it "
            "is an NLI model, find the order on its card and pass it, as in "
            "--labels contradiction,entailment,neutral."
        )
    labels = output_labels(own if len(own) == len(names) else naming, len(names), name)
    is_renamed = any(
        label_id(n) not in (None, label) for n, label in zip(names, labels, strict=True)
    )
    if is_renamed or any(naming.get(index, label) != label for index, label in own.items()):
        used = ", ".join(ALL_LABELS[label] for label in labels)
        remark(
            f"{name} names its own labels, which differ from --labels. They were read as {used}."
        )
    return labels
