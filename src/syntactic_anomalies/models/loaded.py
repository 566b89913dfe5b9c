"""`LoadedModel`: one model while a command uses it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

from syntactic_anomalies.models.cache.outputs import (
    Extractor,
    Input,
    Output,
    StoredOutputs,
    open_outputs,
)
from syntactic_anomalies.models.cache.sharing import shared_scratch
from syntactic_anomalies.models.compute.devices import free_memory, resolve_dtype
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.editing.blocks import Blocks, hooked_blocks
from syntactic_anomalies.models.editing.erasers import ErasedLogProbs, Eraser
from syntactic_anomalies.models.editing.reruns import Rerunner
from syntactic_anomalies.models.encoders.families import load_encoder, remark_on_unused_options
from syntactic_anomalies.models.encoders.protocol import (
    Encoder,
    EncoderOptions,
    Layers,
    View,
    token_states_of,
)
from syntactic_anomalies.models.encoders.token_states import TokenStateReader
from syntactic_anomalies.models.likelihood.function import FunctionScorer, remark_on_function
from syntactic_anomalies.models.likelihood.log_probs import LogProbs
from syntactic_anomalies.models.likelihood.scorer import Scorer, TransformerScorer, method_for
from syntactic_anomalies.models.loading.transformer import Head, NoHead, Transformer
from syntactic_anomalies.models.naming.reference import ModelRef

Checked = TypeVar("Checked", bound=Extractor)


class LoadedModel:
    """Gives vectors, token states and a scorer on demand, and reads its weights once a dtype.

    Use it in `with`. All processes make the same calls on it.

    Args:
        ref: The model.
        processes: Those that share its work.
        dtype: What it runs in.
        layers: The layers of `vectors`.
        poolings: The poolings of `vectors`.
        scorer_dtype: Give it if the scorer will be used beside the vectors. If it agrees with
            `dtype`, the first load then takes the head along. A function then has no scorer.
        method: The scorer's, if it fits the model.
        start_token: The scorer's, if the model is causal.
        space_correction: Whether a causal scorer counts the end of a word for that word.
        cache: Whether the cache may be used at all.
    """

    def __init__(
        self,
        ref: ModelRef,
        processes: ProcessGroup,
        dtype: str = "auto",
        *,
        layers: Layers = "last",
        poolings: Sequence[str] = (),
        scorer_dtype: str | None = None,
        method: str | None = None,
        start_token: str = "auto",
        space_correction: bool = False,
        cache: bool = True,
    ) -> None:
        self.ref, self.name, self.processes = ref, ref.name, processes
        self.options = EncoderOptions(processes.device, dtype, layers, poolings)
        self._scorer_dtype, self._method, self._cache = scorer_dtype, method, cache
        self._convention = start_token, space_correction
        self._no_head: str | None = None
        self._with_random_weights: Any = None
        self._folders = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        self._forget("encoder", "vectors", "scorer", "_log_probs", "reruns", "_blocks")
        self._folders.__exit__(*failure)

    @cached_property
    def encoder(self) -> Encoder:
        ref = self._source
        encoder = self.processes.together(lambda: load_encoder(ref, self.options, self._backbone))
        if self.options.random_seed is None:
            remark_on_unused_options(self.ref, encoder, self.options)
        return self.checked(encoder)

    @cached_property
    def vectors(self) -> StoredOutputs[str, View]:
        """The encoder's sentence vectors, behind the cache."""
        return self.stored(self.encoder)

    @property
    def token_states(self) -> TokenStateReader | None:
        """Only a transformer has them."""
        return token_states_of(self.encoder)

    @cached_property
    def scorer(self) -> Scorer:
        """Raises NoHead if the model has no causal or masked language-model head."""
        if self.ref.is_function and self._scorer_dtype is None:
            remark_on_function(self.name, self.options.dtype, self._convention[0])
            return FunctionScorer(self.name, self.ref.function("log_probs"))
        log_probs = self.checked(self.processes.together(lambda: self._log_probs))
        return TransformerScorer(log_probs, self.stored(log_probs), self.processes.size)

    @cached_property
    def reruns(self) -> Rerunner:
        """The scorer's model, for swaps. Refused if its blocks cannot be edited."""
        return Rerunner(self._blocks, is_causal=self.scorer.details["method"] == "sum")

    @contextmanager
    def edited(self, eraser: Eraser) -> Iterator[None]:
        """Inside this, `scorer` is the edited model's, which has a part of the cache to itself."""
        plain = self.scorer
        erased = ErasedLogProbs(self._log_probs, self._blocks, eraser)
        with self._outputs(erased) as stored:
            self.scorer = TransformerScorer(self._log_probs, stored, self.processes.size)
            try:
                yield
            finally:
                self.scorer = plain

    def transformer(self, head: Head) -> Transformer:
        """The model with another kind of head. It is read anew, so call this once."""
        ref = self._source
        return self.processes.together(lambda: self._read(ref, head, self.options.dtype))

    def checked(self, extractor: Checked) -> Checked:
        """Refuse unless all processes have the same model."""
        name, details = self.name, extractor.details
        self.processes.check_same(
            {
                f"the dtype of {name}": details.get("dtype"),
                f"the weights of {name}": details.get("sha256"),
                f"the config, tokenizer or device of {name}": extractor.fingerprint,
            }
        )
        return extractor

    def stored(self, extractor: Extractor[Input, Output]) -> StoredOutputs[Input, Output]:
        """Its outputs behind the cache, until the model's `with` ends."""
        return self._folders.enter_context(self._outputs(extractor))

    @property
    def keeps_outputs(self) -> bool:
        """A checkpoint's would fill the disk over a sweep. Its random twins are all alike."""
        return self.ref.series is None or self.options.random_seed is not None

    def release_encoder(self) -> None:
        """Free the memory of the encoder's weights. What `vectors.reader` gave stays readable."""
        self._forget("encoder", "vectors")
        if self.processes.device.type != "cpu":
            free_memory()

    def untrained(self, layers: Layers, seed: int) -> "LoadedModel":
        """The same architecture with random weights. It takes this model's place in memory."""
        self._forget("scorer", "_log_probs")
        self.release_encoder()
        twin = LoadedModel(self.ref, self.processes, cache=self._cache)
        twin.options = replace(self.options, layers=layers, random_seed=seed)
        twin._source, twin._with_random_weights = self._source, self._with_random_weights
        return twin

    @cached_property
    def _source(self) -> ModelRef:
        """What to read. A checkpoint from the Hub is fetched to a folder that is then deleted."""
        if not (self.ref.series and self.ref.commit):
            return self.ref
        downloads = self._folders.enter_context(shared_scratch(self.processes))
        return replace(self.ref, downloads=downloads)

    @cached_property
    def _log_probs(self) -> LogProbs:
        if self._no_head:
            raise NoHead(self._no_head)
        try:
            method = method_for(self._source, self._method)
            head: Head = "causal_lm" if method == "sum" else "masked_lm"
            dtype = self._scorer_dtype or self.options.dtype
            return LogProbs(self._read(self._source, head, dtype), method, *self._convention)
        except NoHead as error:
            self._no_head = str(error)
            raise

    @cached_property
    def _blocks(self) -> Blocks:
        """Its hooks stay on the network until the model's `with` ends."""
        return self._folders.enter_context(hooked_blocks(self._log_probs.model))

    def _outputs(
        self, extractor: Extractor[Input, Output]
    ) -> AbstractContextManager[StoredOutputs[Input, Output]]:
        return open_outputs(extractor, self.processes, cache=self._cache, keep=self.keeps_outputs)

    def _backbone(self, ref: ModelRef, head: Head) -> Transformer:
        """The transformer beneath the encoder."""
        # Imported here because transformers takes seconds to load.
        from syntactic_anomalies.models.loading.loader import without_head

        seed = self.options.random_seed
        if head == "none" and seed is not None and self._with_random_weights:
            return self._with_random_weights(seed)
        model = None
        if head == "none" and self._shares_weights_with_scorer():
            with suppress(NoHead):
                model = without_head(self._log_probs.model)
        model = model or self._read(ref, head, self.options.dtype)
        self._with_random_weights = model.with_random_weights
        return model

    def _shares_weights_with_scorer(self) -> bool:
        if self._scorer_dtype is None:
            return False
        dtypes = (self._scorer_dtype, self.options.dtype)
        return len({resolve_dtype(name, self.processes.device) for name in dtypes}) == 1

    def _read(self, ref: ModelRef, head: Head, dtype: str) -> Transformer:
        from syntactic_anomalies.models.loading.loader import load_transformer

        seed = self.options.random_seed
        return load_transformer(ref, head, self.processes.device, dtype, random_seed=seed)

    def _forget(self, *parts: str) -> None:
        for name in parts:
            vars(self).pop(name, None)
