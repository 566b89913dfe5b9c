"""Reading a transformers model from a folder or the Hub. It never runs a model's own code."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers

from syntactic_anomalies.core.errors import BrokenModel, InputError
from syntactic_anomalies.models.compute.modes import seeded
from syntactic_anomalies.models.loading.adapters import Adapter
from syntactic_anomalies.models.loading.backbone import text_backbone
from syntactic_anomalies.models.loading.tokenizer_checks import (
    follow_own_file,
    name_own_special_tokens,
)
from syntactic_anomalies.models.loading.transformer import Head, NoHead
from syntactic_anomalies.models.naming.files import (
    explaining_load_failures,
    holds_weights,
    model_file,
    tokenizer_files,
)
from syntactic_anomalies.models.naming.reference import ModelRef

_AUTO_CLASSES = {
    "causal_lm": ("AutoModelForCausalLM", "causal language model"),
    "masked_lm": ("AutoModelForMaskedLM", "masked language model"),
    "seq2seq_lm": ("AutoModelForSeq2SeqLM", "encoder-decoder language model"),
    "classifier": ("AutoModelForSequenceClassification", "sequence classifier"),
}
_GENERATIVE = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")


def read_config(ref: ModelRef) -> Any:
    """The config alone, for checks that should come before any weights are read."""
    if ref.tokenizer is not None:
        return ref.source.config
    return _stored_config(ref, Adapter.of(ref))


def _stored_config(ref: ModelRef, adapter: Adapter | None) -> Any:
    if adapter is None:
        return _from_pretrained(transformers.AutoConfig, ref)
    if own := model_file(ref, "config.json"):
        return _from_pretrained(transformers.AutoConfig, ModelRef(ref.name, str(own)))
    with adapter.reading_base():
        config = _from_pretrained(transformers.AutoConfig, adapter.base)
    adapter.describe(config)
    return config


def is_generative(ref: ModelRef) -> bool:
    """Whether it was saved, or loaded, with a head that writes text."""
    if ref.tokenizer is not None:
        return ref.source.can_generate()
    return any(name.endswith(_GENERATIVE) for name in read_config(ref).architectures or ())


def language_model_head(ref: ModelRef, wanted: Head | None = None) -> Head:
    """Which kind of language model it is. Only its weights show whether it still has that head."""
    if ref.is_function or (isinstance(ref.source, str) and not _names_a_transformer(ref.source)):
        raise NoHead(
            f"{ref.name} is no transformers language model. Name the Hub id or folder of one."
        )
    config = read_config(ref)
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
        found = model_file(ref, "modules.json")
        modules = json.loads(found.read_bytes()) if found else []
        return [module["type"].rpartition(".")[2] for module in modules]


def read_pretrained(ref: ModelRef, head: Head, dtype: torch.dtype) -> tuple[Any, Any]:
    """The frozen network, on the CPU, and its tokenizer."""
    adapter = Adapter.of(ref)
    config = _stored_config(ref, adapter)
    # The weights come last, since they can take gigabytes to fetch.
    kinds = _classes(ref.text, config, head, is_adapter=adapter is not None)
    tokenizer, place = _read_tokenizer(ref, config, adapter)
    with explaining_load_failures(ref):
        file = model_file(place, "tokenizer.json")
        follow_own_file(tokenizer, file, ref.name, is_callers=False)
        if file and not model_file(place, "tokenizer_config.json"):
            name_own_special_tokens(tokenizer, file)
    for kind in kinds:
        network, fault = _read_weights(ref, kind, config, head, dtype, adapter)
        if not fault:
            break
    else:
        raise (BrokenModel if head == "none" else NoHead)(f"{fault} Is it the right kind of model?")
    text_config = getattr(network.config, "text_config", None) or network.config
    network.config.use_cache = text_config.use_cache = False
    if head == "classifier" and getattr(text_config, "pad_token_id", None) is None:
        text_config.pad_token_id = -1  # Decoders refuse a batch without one, even unpadded.
    return network.eval().requires_grad_(False), tokenizer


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
    if config.is_encoder_decoder or config.sub_configs:
        return None
    return getattr(config, "num_hidden_layers", None)


def headless_class(ref: ModelRef, config: Any, is_adapter: bool) -> Any:
    """The class that the model is read as when only its vectors are wanted."""
    return _classes(ref.text, config, "none", is_adapter)[0]


def read_sentence_transformer(ref: ModelRef, dtype: torch.dtype) -> Any:
    from sentence_transformers import SentenceTransformer

    Adapter.of(ref)  # Refuses the kinds that we cannot run.
    with explaining_load_failures(ref):
        network = SentenceTransformer(
            ref.source,
            device="cpu",
            trust_remote_code=False,
            model_kwargs={"dtype": dtype},
            revision=ref.hub_options["revision"],
            cache_folder=ref.downloads and str(ref.downloads),
        )
    return network.eval()


def drop_pooler(backbone: Any, head: Head) -> None:
    """Only a classifier reads the pooler, which is random in checkpoints saved without it."""
    if head != "classifier" and getattr(backbone, "pooler", None) is not None:
        backbone.pooler = torch.nn.Identity()  # Some models call it without asking.


def _from_pretrained(kind: Any, ref: ModelRef, **options: Any) -> Any:
    with explaining_load_failures(ref):
        return kind.from_pretrained(
            ref.source, trust_remote_code=False, **ref.hub_options, **options
        )


def _read_tokenizer(ref: ModelRef, config: Any, adapter: Adapter | None) -> tuple[Any, ModelRef]:
    """The tokenizer as transformers builds it, and where its files are."""
    lack = BrokenModel(f"{ref.text} has no tokenizer files. Save the tokenizer beside the model.")
    is_folder = Path(ref.source).is_dir()
    if is_folder and (files := tokenizer_files(Path(ref.source))):
        ref = replace(ref, source=str(files[0].parent))
    elif adapter and not model_file(ref, "tokenizer_config.json"):
        ref = adapter.base
    elif is_folder:
        # A tokenizer of characters or bytes needs no files.
        try:
            return _checked_tokenizer(ref, config, lack), ref
        except InputError as error:
            raise lack from error.__cause__
    return _checked_tokenizer(ref, config, lack), ref


def _checked_tokenizer(ref: ModelRef, config: Any, lack: InputError) -> Any:
    tokenizer = _from_pretrained(transformers.AutoTokenizer, ref, config=config)
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise lack
    return tokenizer


def _read_weights(
    ref: ModelRef, kind: Any, config: Any, head: Head, dtype: torch.dtype, adapter: Adapter | None
) -> tuple[Any, str | None]:
    """The network as one class, and why that class does not fit the weights, if it does not."""
    options = {"dtype": dtype, "output_loading_info": True}
    # Weights that are drawn at random must be the same each time, or the model's hash would vary.
    with seeded(0):
        if adapter:
            with adapter.reading_base():
                options |= {"config": config, "ignore_mismatched_sizes": True}
                network, report = _from_pretrained(kind, adapter.base, **options)
        else:
            network, report = _from_pretrained(kind, ref, **options)
        unread = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
        unread -= adapter.shapes.keys() if adapter else set()
        drawn = {key: weight for key, weight in network.named_parameters() if key in unread}
        name = type(network).__name__
        if adapter and (unfit := adapter.add_to(network)):
            return None, (
                f"{len(unfit)} weights of the adapter {ref.text} do not fit {adapter.base.text} as "
                f"a {name}, such as {unfit[0]}."
            )
    used_part = (text_backbone(network) if head == "none" else None) or network
    drop_pooler(used_part, head)
    used = set(map(id, used_part.parameters()))
    if missing := [key for key, weight in drawn.items() if id(weight) in used]:
        return None, (
            f"{ref.text} lacks {len(missing)} of the weights that {name} needs, such as "
            f"{missing[0]}. They would be random."
        )
    return network, None


def _names_a_transformer(source: str) -> bool:
    return Path(source).is_dir() or not (source == "bow" or ":" in source or Path(source).exists())


def _can_have(config: Any, head: str) -> bool:
    return type(config) in getattr(transformers, _AUTO_CLASSES[head][0])._model_mapping


def _classes(source: str, config: Any, head: Head, is_adapter: bool) -> list[Any]:
    """What to load the weights as, best first."""
    if head != "none":
        name, wanted = _AUTO_CLASSES[head]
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
            for other, (name, _) in _AUTO_CLASSES.items()
            if _can_have(config, other)
        ]
    if not kinds:
        raise InputError(
            f"{source} does not say which class its {config.model_type} weights belong to. Load "
            "it yourself, and pass it with tokenizer=."
        )
    return kinds
