"""Reading a transformers model from a folder or the Hub. Its own code runs only if trusted."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers

from syntactic_anomalies.core.errors import BrokenModel, InputError
from syntactic_anomalies.models.loading import own_classes
from syntactic_anomalies.models.loading.adapters import Adapter
from syntactic_anomalies.models.loading.calling import config_of, has_own_forward
from syntactic_anomalies.models.loading.networks import from_pretrained, read_weights, weights_of
from syntactic_anomalies.models.loading.tokenizer_checks import (
    follow_own_file,
    name_own_special_tokens,
)
from syntactic_anomalies.models.loading.transformer import AUTO_CLASSES, Head, NoHead
from syntactic_anomalies.models.naming import own_code
from syntactic_anomalies.models.naming.files import (
    explaining_load_failures,
    holds_weights,
    tokenizer_files,
)
from syntactic_anomalies.models.naming.reference import ModelRef

_GENERATIVE = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")


def read_config(ref: ModelRef) -> Any:
    """The config alone, for checks that should come before any weights are read."""
    if ref.tokenizer is not None:
        return config_of(ref.source)
    return _stored_config(ref, Adapter.of(ref))


def _stored_config(ref: ModelRef, adapter: Adapter | None) -> Any:
    if adapter is None:
        return from_pretrained(transformers.AutoConfig, ref)
    own = ref.file("config.json")
    with adapter.reading_base():
        own_code.check_trusted(adapter.base, own_code.CONFIG)
        if not own or own_code.own_classes(adapter.base, own_code.CONFIG):
            config = from_pretrained(transformers.AutoConfig, adapter.base)
            if own:  # Its class lies beside the base model's weights.
                return type(config).from_pretrained(str(own))
    if own:
        own_code.check_trusted(ref, own_code.CONFIG)
        with explaining_load_failures(ref):
            return transformers.AutoConfig.from_pretrained(str(own), trust_remote_code=False)
    adapter.describe(config)
    return config


def is_generative(ref: ModelRef) -> bool:
    """Whether it was saved, or loaded, with a head that writes text."""
    if ref.tokenizer is not None:
        can_generate = getattr(ref.source, "can_generate", bool)()
        return can_generate or type(ref.source).__name__.endswith("ForCausalLM")
    config = read_config(ref)
    if own := own_classes.classes_in(config):
        saved = [auto for auto, name in own.items() if own_classes.is_saved_as(name, config)]
        return AUTO_CLASSES["classifier"][0] not in (saved or own) and any(
            AUTO_CLASSES[head][0] in own for head in ("causal_lm", "seq2seq_lm")
        )
    return any(name.endswith(_GENERATIVE) for name in config.architectures or ())


def language_model_head(ref: ModelRef, wanted: Head | None = None) -> Head:
    """Which kind of language model it is. Only its weights show whether it still has that head.

    `wanted` chooses for a model whose own code can read it as a causal and as a masked one.
    """
    if ref.is_function or not (callable(ref.source) or ref.is_stored_transformer):
        raise NoHead(
            f"{ref.name} is no transformers language model. Name the Hub id or folder of one."
        )
    config = read_config(ref)
    if not config.is_encoder_decoder:
        if ref.tokenizer is not None and has_own_forward(ref.source):
            return own_classes.head_of_loaded(ref.name, ref.source)
        if ref.tokenizer is None and own_classes.classes_in(config):
            adapter = Adapter.of(ref)
            return own_classes.own_language_head(adapter.base if adapter else ref, config, wanted)
    if ref.tokenizer is not None and ref.source.get_output_embeddings() is None:
        raise NoHead(
            f"{ref.name} was loaded without a language-model head. Load it with "
            "AutoModelForCausalLM or AutoModelForMaskedLM."
        )
    if config.is_encoder_decoder:
        return "seq2seq_lm"
    is_decoder = getattr(config, "is_decoder", False) or getattr(config, "causal", False)
    if _can_have(config, "masked_lm") and not is_decoder:
        return "masked_lm"
    if _can_have(config, "causal_lm") or ref.tokenizer is not None:
        return "causal_lm"
    raise NoHead(f"{ref.name} is a {config.model_type} model, which has no language-model head.")


def sentence_transformer_modules(ref: ModelRef) -> list[str]:
    """The class names of its modules, or none if it is no sentence-transformers model."""
    if ref.tokenizer is not None:
        return []
    with explaining_load_failures(ref):
        found = ref.file("modules.json")
        modules = json.loads(found.read_bytes()) if found else []
        return [module["type"].rpartition(".")[2] for module in modules]


def read_pretrained(
    ref: ModelRef, head: Head, dtype: torch.dtype, gpu: torch.device | None = None
) -> tuple[Any, Any]:
    """The frozen network and its tokenizer.

    The weights go straight to `gpu` where they can, and otherwise to main memory. If they
    lie on several devices, `hf_device_map` says where, and no hooks move the inputs yet.
    """
    adapter = Adapter.of(ref)
    config, holder = _stored_config(ref, adapter), adapter.base if adapter else ref
    # The weights come last, since they can take gigabytes to fetch.
    kinds = _classes(ref, config, head, adapter)
    tokenizer, place = _read_tokenizer(ref, config, adapter)
    with explaining_load_failures(ref):
        file = place.file("tokenizer.json")
        # A class of its own may differ from the file on purpose.
        is_own = bool(ref.trusted and own_code.own_classes(place, own_code.TOKENIZER_CONFIG))
        follow_own_file(tokenizer, file, ref.name, is_callers=is_own)
        if file and not place.file("tokenizer_config.json"):
            name_own_special_tokens(tokenizer, file)
    for kind in kinds:
        places: dict[str, Any] | None = {"": gpu} if gpu else None
        if weights := weights_of(holder, kind, config, head, dtype):
            if gpu:
                weights.check_room(ref.name, gpu)
                places = weights.device_map(ref.name, gpu)
            if places is None:
                weights.check_room(ref.name, torch.device("cpu"))
        network, fault = read_weights(ref, kind, config, head, dtype, adapter, places)
        if not fault:
            break
    else:
        raise (BrokenModel if head == "none" else NoHead)(f"{fault} Is it the right kind of model?")
    config = config_of(network)
    text_config = getattr(config, "text_config", None) or config
    config.use_cache = text_config.use_cache = False
    if head == "classifier" and getattr(text_config, "pad_token_id", None) is None:
        text_config.pad_token_id = -1  # Decoders refuse a batch without one, even unpadded.
    return network.eval().requires_grad_(False), tokenizer


def check_room(
    ref: ModelRef, dtype: torch.dtype, device: torch.device, *, has_head: bool, processes: int
) -> None:
    """Refuse a model whose weights cannot fit, without reading them."""
    adapter = Adapter.of(ref)
    config, head = _stored_config(ref, adapter), "none"
    if own_classes.classes_in(config):
        kind = None
    else:
        saved = (getattr(transformers, name, None) for name in config.architectures or ())
        kind = next(saved, None) if has_head else None
        head = "causal_lm" if kind else head
        kind = kind or _classes(ref, config, "none", adapter)[0]
    if weights := weights_of(adapter.base if adapter else ref, kind, config, head, dtype):
        weights.check_room(ref.name, device, processes)


def check_readable(ref: ModelRef) -> None:
    """Find what faults we can without reading any weights."""
    if ref.tokenizer is not None or sentence_transformer_modules(ref):
        return
    adapter = Adapter.of(ref)
    _read_tokenizer(ref, _stored_config(ref, adapter), adapter)
    folder = Path(ref.source)
    if folder.is_dir() and not holds_weights(folder):
        raise BrokenModel(f"{ref.text} has no file of weights, such as model.safetensors.")


def layer_count(ref: ModelRef) -> int | None:
    """From the config alone. None if only the loaded model can tell."""
    config = read_config(ref)
    if config.is_encoder_decoder or config.sub_configs or own_classes.classes_in(config):
        return None
    return getattr(config, "num_hidden_layers", None)


def headless_class(ref: ModelRef, config: Any, adapter: Adapter | None) -> Any:
    """The class that the model is read as when only its vectors are wanted."""
    return _classes(ref, config, "none", adapter)[0]


def read_sentence_transformer(ref: ModelRef, dtype: torch.dtype) -> Any:
    from sentence_transformers import SentenceTransformer

    adapter = Adapter.of(ref)  # Refuses the kinds that we cannot run.
    for each in (ref, adapter.base) if adapter else (ref,):
        own_code.check_trusted(each)
    with explaining_load_failures(ref):
        network = SentenceTransformer(
            ref.source,
            device="cpu",
            trust_remote_code=ref.trusted,
            model_kwargs={"dtype": dtype},
            revision=ref.hub_options["revision"],
            cache_folder=ref.downloads and str(ref.downloads),
        )
    inner = getattr(network[0], "auto_model", None)
    if inner is not None and own_classes.classes_in(inner.config):
        # `from_pretrained` has left the buffers of its own class empty, so it is read again.
        config = inner.config
        kind = headless_class(ref, config, adapter)
        network[0].model, fault = read_weights(ref, kind, config, "none", dtype, adapter, None)
        if fault:
            raise BrokenModel(fault)
    return network.eval()


def _read_tokenizer(ref: ModelRef, config: Any, adapter: Adapter | None) -> tuple[Any, ModelRef]:
    """The tokenizer as transformers builds it, and where its files are."""
    lack = BrokenModel(f"{ref.text} has no tokenizer files. Save the tokenizer beside the model.")
    is_folder = Path(ref.source).is_dir()
    if is_folder and (files := tokenizer_files(Path(ref.source))):
        ref = replace(ref, source=str(files[0].parent))
    elif adapter and not ref.file("tokenizer_config.json"):
        ref = adapter.base
    elif is_folder:
        # A tokenizer of characters or bytes needs no files.
        try:
            return _checked_tokenizer(ref, config, lack), ref
        except own_code.UntrustedCode:
            raise
        except InputError as error:
            raise lack from error.__cause__
    return _checked_tokenizer(ref, config, lack), ref


def _checked_tokenizer(ref: ModelRef, config: Any, lack: InputError) -> Any:
    tokenizer = from_pretrained(transformers.AutoTokenizer, ref, config=config)
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise lack
    return tokenizer


def _can_have(config: Any, head: str) -> bool:
    return type(config) in getattr(transformers, AUTO_CLASSES[head][0])._model_mapping


def _classes(ref: ModelRef, config: Any, head: Head, adapter: Adapter | None) -> list[Any]:
    """What to load the weights as, best first."""
    source, is_adapter = ref.text, adapter is not None
    if own_classes.classes_in(config):
        return own_classes.own_kinds(adapter.base if adapter else ref, config, head, is_adapter)
    if head != "none":
        name, wanted = AUTO_CLASSES[head]
        if not _can_have(config, head):
            raise NoHead(f"{source} is a {config.model_type} model, and no {wanted}.")
        return [getattr(transformers, name)]
    auto = [transformers.AutoModel] if type(config) in transformers.MODEL_MAPPING else []
    saved: list[Any] = [getattr(transformers, name, None) for name in config.architectures or ()]
    saved = [kind for kind in saved if getattr(kind, "config_class", None) is type(config)][:1]
    # AutoModel gives a saved T5EncoderModel a random decoder, and takes any DPR for one kind.
    # An adapter's weights are named as in the class that it was trained in.
    saved_first = saved and (is_adapter or "Encoder" in saved[0].__name__)
    kinds = saved + auto if saved_first else auto + saved
    if is_adapter:  # Its config may not say which that was.
        kinds += [
            getattr(transformers, name)
            for other, (name, _) in AUTO_CLASSES.items()
            if _can_have(config, other)
        ]
    if not kinds:
        raise InputError(
            f"{source} does not say which class its {config.model_type} weights belong to. Load "
            "it yourself, and pass it with tokenizer=."
        )
    return kinds
