"""The language model of `prefer`, `--preference` or `--surprisal`, behind the cache."""

from functools import partial

from syntactic_anomalies.analyses.study import LanguageModel
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood.log_probs import LogProbs
from syntactic_anomalies.models.likelihood.sentences import (
    choose_methods,
    load_scorer,
    score_sentences,
)
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.runs.same_across_processes import check_same, model_identity


def load_language_model(ref: ModelRef, method: str, processes: ProcessGroup) -> LanguageModel:
    """In float32: bfloat16 rounds logits as large as GPT-2's by up to a third of a bit."""
    return language_model_of(load_scorer(ref, method, processes.device, "float32"), processes)


def language_model_of(
    scorer: LogProbs, processes: ProcessGroup, keep: bool = True
) -> LanguageModel:
    """Without `keep`, its scores do not stay in the cache."""
    check_same(processes, model_identity(scorer.name, scorer.details, scorer.fingerprint))
    details = scorer.details | {"fingerprint": scorer.fingerprint}
    score = partial(score_sentences, scorer, processes=processes, keep=keep)
    return LanguageModel(scorer.name, details, score)


def load_for_surprisal(name: str, processes: ProcessGroup) -> LanguageModel:
    ref = ModelRef.of(name)
    if choose_methods([ref], None) != ["sum"]:
        raise InputError(
            f"--surprisal needs a causal language model such as openai-community/gpt2, and "
            f"{name} is a masked one."
        )
    return load_language_model(ref, "sum", processes)
