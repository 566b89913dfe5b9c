"""How a model is named, in every command."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.callables import callable_name, import_callable
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike

ModelSpec = PathLike | Callable[..., Any]
"""A Hub id, a folder, `FAMILY:PATH`, a function, or a loaded transformers model."""


@dataclass(frozen=True)
class ModelRef:
    name: str
    """What results and messages call the model."""
    source: Any
    """The text that names it, or the caller's own object."""
    tokenizer: Any = None
    """Set only for a transformers model that the caller has loaded."""

    @classmethod
    def of(cls, spec: ModelSpec, tokenizer: Any = None, name: str | None = None) -> "ModelRef":
        if not (callable(spec) or isinstance(spec, str | os.PathLike)):
            raise InputError(
                "A model is a Hub id, a folder, a function or a loaded model, and not a "
                f"{type(spec).__name__}. Check the order of the arguments."
            )
        if tokenizer is not None and not callable(tokenizer):
            raise InputError("tokenizer= takes a loaded one, from `AutoTokenizer.from_pretrained`.")
        source: Any = spec if callable(spec) else os.fspath(spec)
        if not _reads_token_ids(source):
            if tokenizer is not None:
                raise InputError(
                    f"tokenizer= is only for a loaded transformers model, and {_text_of(source)} "
                    "is not one. Leave it out, or load the model with `from_pretrained`."
                )
        elif tokenizer is None and not (hasattr(source, "encode") or hasattr(source, "predict")):
            raise InputError(
                f"{callable_name(source)} is a loaded model. Pass its tokenizer too, as tokenizer=."
            )
        return cls(_text_of(source) if name is None else name, source, tokenizer)

    @property
    def text(self) -> str:
        """What the user typed, or the name of the object that they passed."""
        return _text_of(self.source)

    @property
    def is_function(self) -> bool:
        if callable(self.source):
            return self.tokenizer is None
        return self.source.startswith("python:")

    def function(self, method: str) -> Callable[..., Any]:
        """The function to call. An object that has `method` takes its text through that."""
        if callable(self.source):
            return getattr(self.source, method, self.source)
        return import_callable(self.source.removeprefix("python:"))


def model_refs(specs: Any, tokenizer: Any = None) -> list[ModelRef]:
    """From one model, several, or a mapping that gives them names."""
    if isinstance(specs, Mapping):
        named = list(specs.items())
    else:
        named = [(None, spec) for spec in ([specs] if callable(specs) else as_list(specs))]
    sizes = {
        getattr(spec.config, "vocab_size", None) for _, spec in named if _reads_token_ids(spec)
    }
    if tokenizer is not None and len(sizes) > 1:
        raise InputError(
            "The loaded models have different vocabularies, so one tokenizer cannot serve them "
            "all. Give each a call of its own, or name their folders."
        )
    refs: dict[str, ModelRef] = {}
    for name, spec in named:
        # Beside a loaded model, the others keep their own tokenizers.
        ref = ModelRef.of(spec, None if sizes and not _reads_token_ids(spec) else tokenizer, name)
        if refs.setdefault(ref.name, ref).source != ref.source:
            raise InputError(f"Two models are called {ref.name!r}. Pass a dict of names.")
    return list(refs.values())


def _text_of(source: Any) -> str:
    return callable_name(source) if callable(source) else source


def _reads_token_ids(source: Any) -> bool:
    if not (hasattr(source, "base_model") and hasattr(source, "forward")):
        return False
    return "input_ids" in inspect.signature(source.forward).parameters
