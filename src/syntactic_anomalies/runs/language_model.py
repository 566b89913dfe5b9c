"""The language model of `--surprisal`, behind the cache."""

from collections.abc import Sequence

import numpy as np

from syntactic_anomalies.analyses.study import LanguageModel
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.extraction import open_outputs
from syntactic_anomalies.models.log_probs import LogProbs
from syntactic_anomalies.models.reference import ModelRef
from syntactic_anomalies.runs.agreement import check_same, model_identity


def load_language_model(name: str, processes: ProcessGroup) -> LanguageModel:
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.models.loading import load_model

    # Always float32: bfloat16 rounds logits as large as GPT-2's by up to a third of a bit.
    scorer = LogProbs(load_model(ModelRef.of(name), "causal_lm", processes.device, "float32"))
    check_same(processes, model_identity(name, scorer.details, scorer.fingerprint))

    def log_probs(sentences: Sequence[str]) -> np.ndarray:
        with open_outputs(scorer, processes) as stored:
            stored.ensure(sentences)
            return stored.read(scorer.outputs[0], sentences)

    return LanguageModel(name, scorer.details, log_probs)
