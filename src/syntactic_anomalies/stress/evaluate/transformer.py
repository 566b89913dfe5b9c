"""A classifier or a generative model under test. Its scores are cached, so a killed run resumes."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError, Note
from syntactic_anomalies.models.cache.outputs import open_outputs
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood.answers import AnswerLogProbs
from syntactic_anomalies.models.likelihood.label_logits import LabelLogits, NliInput
from syntactic_anomalies.models.loading.loader import load_model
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
        dtype: str,
        processes: ProcessGroup,
        note: Note,
    ) -> None:
        if isinstance(ref.source, str) and Path(ref.source).is_file():
            raise InputError(
                f"{ref.source} is a file. Name a model's folder, or python:FILE.py:FUNCTION."
            )
        self._ref, self._dtype, self._processes = ref, dtype, processes
        self._prompt = prompt or DEFAULT_PROMPT
        self._answers = answers_to(self._prompt, naming, note) if is_generative(ref) else {}
        self._labels = list(self._answers.values()) or _model_labels(ref, naming, note)
        if prompt and not self._answers:
            note(f"--prompt does not apply to {ref.name}, which is a classifier.")

    def fingerprint(self) -> str | None:
        return self._logits.fingerprint

    def details(self) -> dict[str, Any]:
        return self._logits.details

    def answer(self, inputs: Sequence[NliInput]) -> Answers:
        logits, labels = self._logits, self._labels
        with open_outputs(logits, self._processes) as stored:
            stored.ensure(inputs)
            best = stored.read(logits.outputs[0], inputs).argmax(axis=1)
        answers = {text: labels[index] for text, index in zip(inputs, best, strict=True)}
        details = logits.details | {"labels": [ALL_LABELS[label] for label in labels]}
        return Answers(answers, NOT_ENTAILMENT in labels, details, logits.truncated)

    @cached_property
    def _logits(self) -> LabelLogits | AnswerLogProbs:
        ref, device = self._ref, self._processes.device
        if not self._answers:
            return LabelLogits(load_model(ref, "classifier", device, self._dtype))
        head: Head = "seq2seq_lm" if read_config(ref).is_encoder_decoder else "causal_lm"
        model = load_model(ref, head, device, self._dtype)
        return AnswerLogProbs(model, self._prompt, list(self._answers))


def _model_labels(ref: ModelRef, naming: Naming, note: Note) -> list[int]:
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
    if any(naming.get(index, label) != label for index, label in own.items()):
        used = ", ".join(ALL_LABELS[label] for label in labels)
        note(f"{name} names its own labels, which differ from --labels. They were read as {used}.")
    return labels
