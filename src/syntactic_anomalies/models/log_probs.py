"""A causal language model's log-probabilities, in nats."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError, InputWarning
from syntactic_anomalies.models.extractor import Extractor
from syntactic_anomalies.models.model import Model


class LogProbs(Extractor[str, str]):
    """Gives each sentence's total log-probability, and its number of tokens.

    Every token is scored, given a start token. No space is added in front, and no end token.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        if not self._is_causal():
            raise InputError(
                f"--surprisal needs a causal language model such as openai-community/gpt2, and "
                f"{model.name} is not one."
            )
        self._start = _start_token(model)
        self.name, self.outputs = model.name, ["log_probs"]
        self.details = model.details | {"start_token": model.tokenizer.decode([self._start])}
        self.fingerprint = model.fingerprint(self._start)
        self.thread_safe = model.thread_safe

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
        ids = model.token_tensor(rows)
        with model.inference():
            logits = model.network(input_ids=ids[:, :-1], return_dict=True).logits
        return logits.gather(2, ids[:, 1:, None])[..., 0] - logits.logsumexp(dim=2)

    def _is_causal(self) -> bool:
        """transformers also loads masked models as causal ones, and they would see the answer."""
        model = self._model
        if model.network.config.is_encoder_decoder:
            return False
        ids = torch.tensor([[5, 6, 7], [5, 6, 8]], device=model.device)
        with model.inference():
            first, second = model.network(input_ids=ids, return_dict=True).logits[:, 0]
        return torch.allclose(first, second, rtol=1e-5, atol=1e-5)


def _start_token(model: Model) -> int:
    """A tokenizer adds its special tokens to a vocabulary that lacks them, past the embeddings."""
    owners = (model.tokenizer, model.config.get_text_config(decoder=True))
    ids = (getattr(owner, f"{kind}_token_id", None) for owner in owners for kind in ("bos", "eos"))
    named = [token for token in ids if isinstance(token, int)]
    start = next((token for token in named if 0 <= token < model.embedded_tokens), None)
    if start is None:
        fault = "names no start or end token"
        if named:
            fault = (
                f"has the start token id {named[0]:,}, but embeddings for only "
                f"{model.embedded_tokens:,} tokens"
            )
        raise InputError(
            f"{model.name} {fault}, so a sentence's first token cannot be scored. Save a copy "
            "whose tokenizer has as its bos_token the token that began its training texts."
        )
    if start != named[0] or {model.tokenizer.bos_token_id, model.tokenizer.eos_token_id} == {None}:
        warnings.warn(
            f"The tokenizer of {model.name} has no start token with an embedding, so sentences "
            f"were scored after {model.tokenizer.decode([start])!r} (id {start:,}).",
            InputWarning,
            stacklevel=3,
        )
    return start
