"""A causal language model's log-probabilities, in nats."""

from collections.abc import Sequence

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.extractor import Extractor
from syntactic_anomalies.models.model import Model


class LogProbs(Extractor[str, str]):
    """Gives each sentence's total log-probability, and its number of tokens.

    Every token is scored, given a start token. No space is added in front, and no end token.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        starts = [model.tokenizer.bos_token_id, model.tokenizer.eos_token_id]
        self._start = next((token for token in starts if token is not None), None)
        if self._start is None or not self._is_causal():
            raise InputError(
                f"--surprisal needs a causal language model such as openai-community/gpt2, and "
                f"{model.name} is not one."
            )
        self.name, self.details, self.outputs = model.name, model.details, ["log_probs"]
        self.fingerprint = model.fingerprint(self._start)
        self.thread_safe = not model.caller_owned

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return self._model.lengths(texts, reserved=1)

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        by_token = self.per_token(batch)
        totals = by_token.sum(dim=1).cpu().numpy()
        return [np.column_stack([totals, np.full_like(totals, by_token.shape[1])])]

    def per_token(self, batch: Sequence[str]) -> torch.Tensor:
        """[sentences, tokens], for sentences with one number of tokens."""
        model = self._model
        rows = model.tokenize(batch, add_special_tokens=False)["input_ids"]
        rows = [[self._start, *row][: model.token_limit] for row in rows]
        ids = torch.tensor(rows, device=model.device)
        with model.inference():
            logits = model.network(input_ids=ids[:, :-1]).logits
        return logits.gather(2, ids[:, 1:, None])[..., 0] - logits.logsumexp(dim=2)

    def _is_causal(self) -> bool:
        """transformers also loads masked models as causal ones, and they would see the answer."""
        model = self._model
        if model.network.config.is_encoder_decoder:
            return False
        ids = torch.tensor([[5, 6, 7], [5, 6, 8]], device=model.device)
        with model.inference():
            first, second = model.network(input_ids=ids).logits[:, 0]
        return torch.allclose(first, second, rtol=1e-5, atol=1e-5)
