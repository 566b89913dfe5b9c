"""How a model is named, in every command."""

import inspect
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os.path import lexists
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.arguments import (
    CALLABLE_PREFIX,
    as_list,
    callable_name,
    import_callable,
)
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hub_client import explaining_hub_failures, optional_model_file

ModelSpec = PathLike | Callable[..., Any]
"""A Hub id, a folder, `FAMILY:PATH`, a function, or a loaded transformers model.

Text may start with `LABEL=`, and a Hub id may end in `@REVISION`.
"""

ModelSpecs = ModelSpec | Sequence[ModelSpec] | Mapping[str, ModelSpec]

_FAMILY = re.compile(r"[a-z-]{2,}:\S")


@dataclass(frozen=True)
class ModelRef:
    name: str
    """What results and messages call the model."""
    source: Any
    """The text that names it, without label or revision, or the caller's own object."""
    tokenizer: Any = None
    """Set only for a transformers model that the caller has loaded."""
    revision: str | None = None
    commit: str | None = None
    """What `revision` pointed to when a sweep listed it, or when a run measured it."""
    downloads: Path | None = None
    """Where its files are fetched to, if they must not stay in the Hub's cache."""
    series: str | None = None
    """For a checkpoint, what results call its training run."""
    step: int = 0
    listed_by: str = ""
    """For a checkpoint, the value of `--checkpoints` that gave it."""
    trusted: bool = False
    """Whether the code that comes with it may run. Only the user's own option sets this."""

    @classmethod
    def of(
        cls,
        spec: ModelSpec,
        tokenizer: Any = None,
        name: str | None = None,
        *,
        trusted: bool = False,
    ) -> "ModelRef":
        if not (callable(spec) or isinstance(spec, str | os.PathLike)):
            raise InputError(
                "A model is a Hub id, a folder, a function or a loaded model, and not a "
                f"{type(spec).__name__}. Check the order of the arguments."
            )
        if tokenizer is not None and not callable(tokenizer):
            raise InputError("tokenizer= takes a loaded one, from `AutoTokenizer.from_pretrained`.")
        source: Any = unwrapped(spec) if callable(spec) else os.fspath(spec)
        label, revision = None, None
        if isinstance(spec, str):
            label, source, revision = split_spec(spec)
        if revision and set(revision) & set("*?["):
            raise InputError(
                f"{spec} is a pattern. Name one revision, or give it to --checkpoints of `probe` "
                "or `prefer`."
            )
        if not _is_text_model(source):
            if tokenizer is not None:
                raise InputError(
                    f"tokenizer= is only for a loaded transformers model, and {_text_of(source)} "
                    "is not one. Leave it out, or load the model with `from_pretrained`."
                )
        elif tokenizer is None and not (hasattr(source, "encode") or hasattr(source, "predict")):
            raise InputError(
                f"{callable_name(source)} is a loaded model. Pass its tokenizer too, as tokenizer=."
            )
        name = (label or _text_of(source, revision)) if name is None else name
        return cls(name, source, tokenizer, revision).trusting(trusted)

    def trusting(self, trust_remote_code: bool) -> "ModelRef":
        """Text such as "false" would count as true, so only a boolean is taken."""
        if trust_remote_code not in (True, False, None):
            raise InputError(f"trust_remote_code= takes True or False, not {trust_remote_code!r}.")
        return replace(self, trusted=bool(trust_remote_code))

    @property
    def text(self) -> str:
        """What the user typed, less its label, or the name of the object that they passed."""
        return _text_of(self.source, self.revision)

    @property
    def hub_options(self) -> dict[str, Any]:
        """The keywords that make the Hugging Face libraries read this very model."""
        return {"revision": self.commit or self.revision, "cache_dir": self.downloads}

    def file(self, name: str) -> Path | None:
        """One of its files, which is fetched if it is on the Hub. None if it has no such file."""
        with explaining_hub_failures("model", self.text):
            return optional_model_file(self.source, name, **self.hub_options)

    @property
    def is_stored_transformer(self) -> bool:
        """Whether it names a folder or a Hub id, and no object, file or other family."""
        if callable(self.source):
            return False
        path = Path(self.source)
        return path.is_dir() or not (self.source == "bow" or ":" in self.source or path.exists())

    @property
    def family(self) -> str:
        """What stands before the colon of `FAMILY:PATH`, or the whole text if it has none."""
        return self.text.partition(":")[0]

    @property
    def is_function(self) -> bool:
        if callable(self.source):
            return self.tokenizer is None
        return self.source.startswith(CALLABLE_PREFIX)

    def function(self, method: str) -> Callable[..., Any]:
        """The function to call. An object that has `method` takes its text through that."""
        if callable(self.source):
            return getattr(self.source, method, self.source)
        return import_callable(self.source.removeprefix(CALLABLE_PREFIX))


def model_refs(specs: Any, tokenizer: Any = None) -> list[ModelRef]:
    """From one model, several, or a mapping that gives them names."""
    if isinstance(specs, Mapping):
        named = list(specs.items())
    else:
        named = [(None, spec) for spec in ([specs] if callable(specs) else as_list(specs))]
    named = [(name, unwrapped(spec)) for name, spec in named]
    sizes = {
        getattr(getattr(spec, "config", None), "vocab_size", None)
        for _, spec in named
        if _is_text_model(spec)
    }
    if tokenizer is not None and len(sizes) > 1:
        raise InputError(
            "The loaded models have different vocabularies, so one tokenizer cannot serve them "
            "all. Give each a call of its own, or name their folders."
        )
    if tokenizer is not None and not named:
        raise InputError("tokenizer= is only for a loaded transformers model. Leave it out.")
    refs: dict[str, ModelRef] = {}
    for name, spec in named:
        # Beside a loaded model, the others keep their own tokenizers.
        ref = ModelRef.of(spec, None if sizes and not _is_text_model(spec) else tokenizer, name)
        if refs.setdefault(ref.name, ref) != ref:
            remedy = (
                "Pass a dict of names" if callable(spec) else "Give each its own, as LABEL=NAME"
            )
            raise InputError(f"Two models are called {ref.name!r}. {remedy}.")
    return list(refs.values())


def split_spec(text: str) -> tuple[str | None, str, str | None]:
    """The label, name and revision of `LABEL=NAME@REVISION`. A path may hold either sign."""
    label, name = None, text
    if "=" in text and not _is_whole(text) and not _starts_in_a_folder(text):
        splits = [(text[: sign.start()], text[sign.end() :]) for sign in re.finditer("=", text)]
        label, name = next((split for split in splits if _is_whole(split[1])), splits[-1])
        if not (label.strip() and name.strip()):
            raise InputError(
                f"{text!r} lacks a part of LABEL=NAME, as in small=EleutherAI/pythia-70m."
            )
    name = _at_home(name)
    if "@" not in name or _is_whole(name):
        return label, name, None
    repo_id, _, revision = name.partition("@")
    if _is_whole(repo_id) or repo_id == "bow":
        raise InputError(f"{name} names a revision, which only a model on the Hub has.")
    if not (repo_id and revision):
        raise InputError(f"{name!r} lacks a part of NAME@REVISION.")
    return label, repo_id, revision


def unwrapped(model: Any) -> Any:
    """The transformers model inside PEFT's, torch.compile's and data parallelism's wrappers."""
    kinds = {kind.__name__ for kind in type(model).__mro__}
    if kinds & {"DataParallel", "DistributedDataParallel"}:
        inner = model.module
    elif "OptimizedModule" in kinds:
        inner = model._orig_mod
    elif "PeftModel" in kinds:
        check_adapter(type(model).__name__, model.active_peft_config)
        inner = model.get_base_model()
    else:
        return model
    inner = unwrapped(inner)
    return inner if _is_text_model(inner) else model


def check_adapter(name: str, config: Any) -> None:
    """Most adapters live in the model's own layers. The others need PEFT's wrapper around it."""
    kind = config.peft_type.value
    if (
        config.is_prompt_learning
        or kind in ("XLORA", "POLY")
        or getattr(config, "alora_invocation_tokens", None)
    ):
        raise InputError(
            f"{name} is a {kind} adapter that adds to the model's input, so its output cannot be "
            "read token by token. Wrap it in a Python function."
        )


def _is_whole(text: str) -> bool:
    """Whether it is `FAMILY:PATH` or a path as it stands."""
    return bool(_FAMILY.match(text)) or lexists(_at_home(text))


def _at_home(text: str) -> str:
    """A shell may leave the tilde of `LABEL=~/model` alone."""
    return f"{Path.home()}{text[1:]}" if text.startswith("~/") else text


def _starts_in_a_folder(text: str) -> bool:
    """As a mistyped runs/lr=0.1/model does, whose start is no label."""
    folder, slash, _ = text.partition("=")[0].rpartition("/")
    return bool(slash) and _is_whole(folder)


def _text_of(source: Any, revision: str | None = None) -> str:
    if callable(source):
        return callable_name(source)
    return f"{source}@{revision}" if revision else source


def takes_token_ids(module: Any) -> bool:
    return "input_ids" in inspect.signature(module.forward).parameters


def _is_text_model(source: Any) -> bool:
    """A plain PyTorch module counts too, unless it has a method that takes text."""
    takes_text = hasattr(source, "encode") or hasattr(source, "predict")
    is_network = hasattr(source, "base_model") or (hasattr(source, "modules") and not takes_text)
    return is_network and hasattr(source, "forward") and takes_token_ids(source)
