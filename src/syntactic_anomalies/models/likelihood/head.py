"""Running a language model's head only at the positions that need a score."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from syntactic_anomalies.models.loading.calling import output_projection
from syntactic_anomalies.models.loading.forward_checks import TEST_SENTENCE, is_within_rounding
from syntactic_anomalies.models.loading.transformer import Transformer

# Threads share the model and its hook, so each keeps its own positions here.
_POSITIONS: ContextVar[torch.Tensor | None] = ContextVar("positions", default=None)
_MOST_LOGITS = {"cpu": 2**26, "other": 2**30}
_LOGITS_PER_SUM = {"cpu": 2**20, "other": 2**27}


class Query(NamedTuple):
    """Asks for the log-probability of `token` at one position of one input row."""

    row: int
    column: int
    token: int


class LanguageModelHead:
    def __init__(self, model: Transformer) -> None:
        self._model = model
        self._kind = "cpu" if model.device.type == "cpu" else "other"
        self._vocabulary = len(model.tokenizer)
        self.most_positions = max(1, _MOST_LOGITS[self._kind] // self._vocabulary)
        """How many positions one pass should score, so that their logits fit in memory."""

    def log_probs(self, inputs: dict[str, Any], queries: Sequence[Query]) -> np.ndarray:
        """One pass. Queries at the same position share its logits."""
        table = np.array(queries)
        positions, shared = np.unique(table[:, :2], axis=0, return_inverse=True)
        logits = self._logits(inputs, torch.tensor(positions.T), self._first_narrowed)
        rows, tokens = (torch.tensor(a, device=logits.device) for a in (shared, table[:, 2]))
        parts = logits.split(max(1, _LOGITS_PER_SUM[self._kind] // self._vocabulary))
        totals = torch.cat([part.float().logsumexp(dim=1) for part in parts])
        return (logits[rows, tokens].float() - totals[rows]).cpu().numpy()

    def _logits(self, inputs: dict[str, Any], positions: torch.Tensor, module: Any) -> Any:
        """[positions, vocabulary]. From `module` on, the network sees only those positions."""
        model = self._model
        is_hooked = module is None or _narrow in module._forward_pre_hooks.values()
        with model.inference(), _narrowing(None if is_hooked else module, positions):
            logits = model.logits(**inputs)
        return logits[tuple(positions.to(logits.device))] if module is None else logits[0]

    @cached_property
    def _first_narrowed(self) -> Any:
        """The earliest module from which positions do not mix, checked against a plain pass."""
        model = self._model
        ids = model.tokenize([TEST_SENTENCE] * 2)["input_ids"]
        inputs = {"input_ids": model.token_tensor([ids[0], ids[1][::-1]])}
        positions = torch.tensor([[0, 0, 1], [0, len(ids[0]) - 1, 1]])
        expected = self._logits(inputs, positions, None).float().softmax(dim=1)
        for module in _candidates(model):
            with suppress(Exception):  # A model's own code may raise any kind of error.
                found = self._logits(inputs, positions, module).float().softmax(dim=1)
                if found.shape == expected.shape and is_within_rounding(model, found, expected):
                    # The hook on a model of ours stays, since several threads may run it.
                    if not model.caller_owned:
                        module.register_forward_pre_hook(_narrow)
                    return module
        return None


def _candidates(model: Transformer) -> Iterator[Any]:
    """In BERT and its kin, all that follows the last attention works on each position alone."""
    with suppress(AttributeError):
        yield model.backbone.get_submodule(f"encoder.layer.{model.depth - 1}.attention.output")
    if isinstance(projection := output_projection(model.network), torch.nn.Linear):
        yield projection


@contextmanager
def _narrowing(module_to_hook: Any, positions: torch.Tensor) -> Iterator[None]:
    hook = module_to_hook and module_to_hook.register_forward_pre_hook(_narrow)
    token = _POSITIONS.set(positions)
    try:
        yield
    finally:
        _POSITIONS.reset(token)
        if hook:
            hook.remove()


def _narrow(module: Any, states: tuple[torch.Tensor, ...]) -> Any:
    if (positions := _POSITIONS.get()) is None:
        return None
    return tuple(state[tuple(positions.to(state.device))][None] for state in states)
