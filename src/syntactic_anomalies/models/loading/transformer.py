"""A transformers model with its tokenizer, ready for inference. `loader.py` makes one."""

import inspect
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import torch

from syntactic_anomalies.core.errors import BrokenModel, InputError
from syntactic_anomalies.core.hashing import file_digest, json_digest
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.compute.devices import without_tf32
from syntactic_anomalies.models.compute.modes import restoring_state
from syntactic_anomalies.models.loading import calling
from syntactic_anomalies.models.loading.tokenizer_checks import dropped_characters

Head = Literal["none", "causal_lm", "masked_lm", "seq2seq_lm", "classifier", "sentence_embedding"]
AUTO_CLASSES = {
    "causal_lm": ("AutoModelForCausalLM", "causal language model"),
    "masked_lm": ("AutoModelForMaskedLM", "masked language model"),
    "seq2seq_lm": ("AutoModelForSeq2SeqLM", "encoder-decoder language model"),
    "classifier": ("AutoModelForSequenceClassification", "sequence classifier"),
}
"""For each head, transformers' Auto class and what messages call such a model."""
Text = str | tuple[str, str]
"""A sentence, or a premise and its hypothesis."""
NO_LIMIT = 1_000_000
"""The `token_limit` of a model that names none."""

_IF_RECORDED = ("own_code", "own_class", "head_dtype")
_TEXTS_PER_CALL = 10_000
_TOKENIZER_SETTINGS = ("truncation_side", "model_input_names", "split_special_tokens")


class NoHead(BrokenModel):
    """The model lacks the head that was asked for."""


@dataclass(eq=False)
class Transformer:
    name: str
    network: Any
    """The PyTorch module, with the head that was asked for."""
    backbone: Any
    """The part of `network` that turns tokens into hidden states."""
    config: Any
    depth: int
    """The number of blocks in `backbone`."""
    tokenizer: Any
    token_limit: int
    device: torch.device
    details: dict[str, Any]
    """What a results folder records: revision, dtype, token limit, and hashes of its parts."""
    caller_owned: bool = False
    """The caller loaded the network, so it must be left exactly as it is."""
    fast_kernels: bool = False
    thread_safe: bool = False
    """Whether several batches may run at once."""
    with_random_weights: Callable[[int], "Transformer"] | None = None
    """Makes the same architecture from a seed, with no head. It does not hold these weights."""
    holds_encoder: bool = True
    """Whether `backbone` is what the model gives when it is read for its vectors alone."""
    _tokenizer_lock: Lock = field(default_factory=Lock)

    @contextmanager
    def inference(self, *, gradients: bool = False) -> Iterator[None]:
        """Run the network inside this."""
        restoring = (
            restoring_state(self.network, self.device) if self.caller_owned else nullcontext()
        )
        with restoring, torch.set_grad_enabled(gradients), without_tf32(self.device):
            if self.caller_owned:
                self.network.eval()
                # For mixed precision, accelerate wraps `forward`, which would round our numbers.
                for module in (self.network, *self.network.children()):
                    if plain := vars(module).get("_original_forward"):
                        module.forward = plain
            yield

    def logits(self, **inputs: Any) -> torch.Tensor:
        """What a language model's head gives for these inputs. Call it inside `inference`.

        An input that matters, and that the network does not take, is a TypeError.
        """
        logits = calling.token_logits(self.network, calling.call(self.network, **inputs))
        if logits is None:
            raise NoHead(
                f"{self.name} returns no logits over its vocabulary, so it is no language model."
            )
        return logits

    def label_logits(self, **inputs: Any) -> torch.Tensor:
        """What a classifier's head gives. Call it inside `inference`."""
        if (logits := calling.label_logits(calling.call(self.network, **inputs))) is None:
            raise NoHead(
                f"{self.name} returns no row of logits for a text, so it is no classifier."
            )
        return logits

    def takes(self, name: str) -> bool:
        return name in inspect.signature(self.network.forward).parameters

    @cached_property
    def cache_name(self) -> str:
        """The input for earlier tokens' keys and values. transformers has renamed it."""
        return "cache" if self.takes("cache") else "past_key_values"

    @cached_property
    def embedded_tokens(self) -> float:
        """How many token ids have an embedding. A tokenizer may know more."""
        return getattr(calling.input_embeddings(self.backbone), "num_embeddings", math.inf)

    def fingerprint(self, *settings: object) -> str | None:
        """A hash of all that decides the output. It leaves out the name, as folders change.

        A caller's model has none, because hooks and patches change its output unseen.
        """
        if self.caller_owned:
            return None
        config = self.config.to_dict()
        config.pop("_name_or_path", None)
        parts = [self.details.get(name) for name in ("sha256", "tokenizer", "adapter")]
        parts += [self.details[name] for name in _IF_RECORDED if name in self.details]
        how_it_runs = self.token_limit, self.device.type, self.fast_kernels
        return json_digest(parts, config, how_it_runs, settings)

    def tokenize(
        self, texts: Sequence[Text], truncation_side: str | None = None, **options: Any
    ) -> Any:
        """`truncation_side` holds for this call alone, as the model may have other readers."""
        columns = [texts] if isinstance(texts[0], str) else zip(*texts, strict=True)
        with self._tokenizer_lock:  # A call keeps its options in the tokenizer.
            own_side = self.tokenizer.truncation_side
            self.tokenizer.truncation_side = truncation_side or own_side
            try:
                return self.tokenizer(*map(list, columns), verbose=False, **options)
            finally:
                self.tokenizer.truncation_side = own_side

    def inputs(self, batch: Sequence[Text], **options: Any) -> dict[str, torch.Tensor]:
        """The network's inputs for texts of one length, cut to the token limit."""
        encoded = self.tokenize(batch, truncation=True, max_length=self.token_limit, **options)
        ids = self.token_tensor(encoded.pop("input_ids"))
        others = {key: torch.tensor(rows, device=self.device) for key, rows in encoded.items()}
        return {"input_ids": ids} | others

    def token_tensor(self, rows: Sequence[Sequence[int]]) -> torch.Tensor:
        """Checked here, since a GPU fails on such an id without saying why."""
        if (highest := max(max(row, default=0) for row in rows)) >= self.embedded_tokens:
            raise InputError(
                f"The tokenizer of {self.name} gives {self.tokenizer.decode([highest])!r} the id "
                f"{highest:,}, and the model has embeddings for only {self.embedded_tokens:,} "
                "tokens. Use the tokenizer that it was trained with."
            )
        return torch.tensor(rows, device=self.device)

    def token_counts(self, texts: Sequence[Text], **options: Any) -> list[int]:
        starts = range(0, len(texts), _TEXTS_PER_CALL)
        parts = (self.tokenize(texts[i : i + _TEXTS_PER_CALL], **options) for i in starts)
        return [len(ids) for part in parts for ids in part["input_ids"]]

    def lengths(self, sentences: Sequence[str]) -> list[int]:
        """Token counts after cutting to the limit. Warns if any is cut."""
        counts, limit = self.token_counts(sentences), self.token_limit
        if 0 in counts:
            empty = sentences[counts.index(0)]
            raise InputError(f"{empty!r} has no tokens for {self.name} to encode.")
        if cut := sum(count > limit for count in counts):
            remark(
                f"{cut:,} of {len(counts):,} sentences are longer than the {limit} tokens that "
                f"{self.name} reads, and were cut to that."
            )
        return [min(count, limit) for count in counts]

    def too_long(self, sentences: Sequence[str], reserved: int = 0) -> set[str]:
        """Those that would be cut."""
        limit = self.token_limit - reserved
        # A token holds at least a byte, and a few are added, so most need not be tokenised.
        long = [text for text in dict.fromkeys(sentences) if 2 * len(text.encode()) + 8 > limit]
        counts = zip(long, self.token_counts(long), strict=True)
        return {text for text, count in counts if count > limit}

    def remark_on_dropped(self, sentences: Sequence[str]) -> None:
        with self._tokenizer_lock:
            dropped = dropped_characters(self.tokenizer, set().union(*sentences))
        if dropped:
            count = sum(not dropped.isdisjoint(text) for text in sentences)
            remark(
                f"The tokenizer of {self.name} drops characters such as "
                f"{''.join(sorted(dropped)[:10])!r}, so the model reads only a part of {count:,} "
                f"of {len(sentences):,} sentences."
            )


def tokenizer_rules(tokenizer: Any) -> Any:
    """All that decides a tokenizer's output, in a form that JSON can hold."""
    settings = [getattr(tokenizer, name, None) for name in _TOKENIZER_SETTINGS]
    if backend := getattr(tokenizer, "backend_tokenizer", None):
        # Calls leave their truncation and padding behind in the tokenizer's state.
        return [settings, json.loads(backend.to_str()) | {"truncation": None, "padding": None}]
    if hasattr(tokenizer, "init_kwargs"):
        # Its files count by their content, wherever they lie.
        options = {n: value for n, value in tokenizer.init_kwargs.items() if n != "name_or_path"}
        for name in [name for name in options if name.endswith("_file")]:
            if (path := Path(options.pop(name) or "")).is_file():
                options[name] = file_digest(path)
        return [settings, type(tokenizer).__name__, tokenizer.get_vocab(), options]
    if hasattr(tokenizer, "to_str"):
        return json.loads(tokenizer.to_str())
    # sentence-transformers' own word tokenizers are plain lists and sets.
    attributes = getattr(tokenizer, "__dict__", {}).items()
    return {name: sorted(value) if isinstance(value, set) else value for name, value in attributes}
