"""A sequence classifier's logits for pairs of a premise and a hypothesis."""

from collections.abc import Sequence

import numpy as np

from syntactic_anomalies.models.cache.outputs import Extractor
from syntactic_anomalies.models.loading.transformer import Transformer

NliInput = tuple[str, str]
"""A premise and a hypothesis."""


class LabelLogits(Extractor[NliInput, str]):
    def __init__(self, model: Transformer) -> None:
        self._model = model
        self.name, self.details, self.outputs = model.name, model.details, ["label_logits"]
        self.fingerprint = model.fingerprint("pairs")
        self.thread_safe = model.thread_safe
        self.truncated: set[NliInput] = set()

    def lengths(self, texts: Sequence[NliInput]) -> list[int]:
        limit = self._model.token_limit
        counts = self._model.token_counts(texts, split_special_tokens=True)
        self.truncated.update(text for text, n in zip(texts, counts, strict=True) if n > limit)
        return [min(count, limit) for count in counts]

    def extract(self, batch: Sequence[NliInput]) -> list[np.ndarray]:
        model = self._model
        config = getattr(model.config, "text_config", None) or model.config
        if getattr(config, "pad_token_id", None) is None and len(batch) > 1:
            # A decoder refuses batches without a pad token, and a caller's config is not ours.
            return [np.concatenate([self.extract([text])[0] for text in batch])]
        # A literal "</s>" in the text is text, and would break BART's batches as a token.
        # Tautologies are added at the end, so an overlong input loses its beginning.
        inputs = model.inputs(batch, split_special_tokens=True, truncation_side="left")
        with model.inference():
            return [model.network(**inputs, return_dict=True).logits.float().cpu().numpy()]
