"""Running a language model's head only at the positions that need a score."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from syntactic_anomalies.models.loading.calling import output_projection
from syntactic_anomalies.models.loading.forward_checks import TEST_SENTENCE, is_within_rounding
from syntactic_anomalies.models.loading.transformer import Transformer

# Threads share the model and its hook, so each keeps its own positions here.
_NARROWING: ContextVar["_Narrowing | None"] = ContextVar("narrowing", default=None)
_MOST_LOGITS = {"cpu": 2**26, "other": 2**30}
_LOGITS_PER_SUM = {"cpu": 2**20, "other": 2**27}


class Query(NamedTuple):
    """Asks for the log-probability of `token` at one position of one input row."""

    row: int
    column: int
    token: int


@dataclass
class _Narrowing:
    module: Any
    positions: torch.Tensor
    states: tuple[torch.Tensor, ...] | None = None
    """What reached the narrowed module in the first pass. Later passes are given it again."""


class LanguageModelHead:
    """Each of `classes` holds token ids whose total probability is wanted beside each query's.

    With `after_blocks`, every block works on all positions.
    """

    def __init__(
        self, model: Transformer, classes: Sequence[np.ndarray] = (), *, after_blocks: bool = False
    ) -> None:
        self._after_blocks = after_blocks
        self._model, self._classes = model, [torch.tensor(ids) for ids in classes]
        self._kind = "cpu" if model.device.type == "cpu" else "other"
        self._vocabulary = len(model.tokenizer)
        self.most_positions = max(1, _MOST_LOGITS[self._kind] // self._vocabulary)
        """How many positions one pass should score, so that their logits fit in memory."""

    def log_probs(self, inputs: dict[str, Any], queries: Sequence[Query]) -> np.ndarray:
        """One pass. Queries at the same position share its logits.

        With classes, a query gets a row: its own log-probability, and then theirs.
        """
        table = np.array(queries)
        positions, shared = np.unique(table[:, :2], axis=0, return_inverse=True)
        found, first = np.empty((len(table), 1 + len(self._classes)), np.float32), 0
        for logits in self._logits(inputs, torch.tensor(positions.T), self._first_narrowed):
            own = (first <= shared) & (shared < first + len(logits))
            found[own] = self._read(logits, shared[own] - first, table[own, 2])
            first += len(logits)
            del logits  # Before the next ones are made.
        return found if self._classes else found[:, 0]

    def of_tokens(
        self, inputs: dict[str, Any], queries: Sequence[Query], *, gradients: bool = False
    ) -> torch.Tensor:
        """As `log_probs`, from a single run of the network, and as a tensor on the CPU."""
        table = np.array(queries)
        positions, shared = np.unique(table[:, :2], axis=0, return_inverse=True)
        module, places = self._first_narrowed, torch.tensor(positions.T)
        (logits,) = self._logits(inputs, places, module, len(positions), gradients=gradients)
        rows, tokens = (torch.tensor(each, device=logits.device) for each in (shared, table[:, 2]))
        return logits.float().log_softmax(dim=1)[rows, tokens].cpu()

    def _read(self, logits: torch.Tensor, *places: np.ndarray) -> np.ndarray:
        rows, tokens = (torch.tensor(each, device=logits.device) for each in places)
        # A tokenizer may know more tokens than the head does.
        classes = [ids[ids < logits.shape[1]].to(logits.device) for ids in self._classes]
        sums = []
        for part in logits.split(max(1, _LOGITS_PER_SUM[self._kind] // self._vocabulary)):
            each = (part, *(part.index_select(1, ids) for ids in classes))
            sums.append(torch.stack([own.float().logsumexp(dim=1) for own in each], dim=1))
        totals = torch.cat(sums)[rows]
        wanted = torch.cat([logits[rows, tokens].float()[:, None], totals[:, 1:]], dim=1)
        return (wanted - totals[:, :1]).cpu().numpy()

    def _logits(
        self,
        inputs: dict[str, Any],
        positions: torch.Tensor,
        module: Any,
        at_once: int = 0,
        *,
        gradients: bool = False,
    ) -> Iterator[torch.Tensor]:
        """[positions, vocabulary], in parts. From `module` on, the network sees only those.

        The logits of a long text would not fit in memory. So each later part runs the network on
        a short text, and puts the long one's states in its place at `module`.
        """
        model, narrowing = self._model, _Narrowing(module, positions)
        if module is None:
            with model.inference(gradients=gradients):
                logits = model.logits(**inputs)
            yield logits[tuple(positions.to(logits.device))]
            return
        to_hook = None if _is_hooked(module) else module

        def run(inputs: dict[str, Any]) -> torch.Tensor:
            with model.inference(gradients=gradients), _narrowed(to_hook, narrowing):
                return model.logits(**inputs)[0]

        for part in positions.split(at_once or self.most_positions, dim=1):
            narrowing.positions = part
            yield run(inputs if narrowing.states is None else self._short_inputs)

    def prepare(self) -> None:
        """Find where to narrow now, if its first use would be inside an edit or in a thread."""
        _ = self._first_narrowed

    @cached_property
    def _short_inputs(self) -> dict[str, Any]:
        (ids,) = self._model.tokenize([TEST_SENTENCE])["input_ids"]
        return {"input_ids": self._model.token_tensor([ids])}

    @cached_property
    def _first_narrowed(self) -> Any:
        """The earliest module from which positions do not mix, checked against a plain pass."""
        model, ids = self._model, self._short_inputs["input_ids"]
        inputs = {"input_ids": torch.cat([ids, ids.flip(1)])}
        positions = torch.tensor([[0, 0, 1], [0, ids.shape[1] - 1, 1]])

        def probabilities(module: Any) -> torch.Tensor:
            parts = list(self._logits(inputs, positions, module, at_once=2))
            return torch.cat(parts).float().softmax(dim=1)

        expected = probabilities(None)
        for module in _candidates(model, self._after_blocks):
            with suppress(Exception):  # A model's own code may raise any kind of error.
                found = probabilities(module)
                if found.shape == expected.shape and is_within_rounding(model, found, expected):
                    # The hook on a model of ours stays, since several threads may run it.
                    if not (model.caller_owned or _is_hooked(module)):
                        module.register_forward_pre_hook(_narrow)
                    return module
        return None


def _is_hooked(module: Any) -> bool:
    return _narrow in module._forward_pre_hooks.values()


def _candidates(model: Transformer, after_blocks: bool) -> Iterator[Any]:
    """In BERT and its kin, all that follows the last attention works on each position alone."""
    if not after_blocks:
        with suppress(AttributeError):
            yield model.backbone.get_submodule(f"encoder.layer.{model.depth - 1}.attention.output")
    if isinstance(projection := output_projection(model.network), torch.nn.Linear):
        yield projection


@contextmanager
def _narrowed(module_to_hook: Any, narrowing: _Narrowing) -> Iterator[None]:
    hook = module_to_hook and module_to_hook.register_forward_pre_hook(_narrow)
    token = _NARROWING.set(narrowing)
    try:
        yield
    finally:
        _NARROWING.reset(token)
        if hook:
            hook.remove()


def _narrow(module: Any, states: tuple[torch.Tensor, ...]) -> Any:
    if (narrowing := _NARROWING.get()) is None or narrowing.module is not module:
        return None
    narrowing.states, positions = narrowing.states or states, narrowing.positions
    return tuple(state[tuple(positions.to(state.device))][None] for state in narrowing.states)
