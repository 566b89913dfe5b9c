"""Reading a transformers model from a folder or the Hub. It never runs a model's own code."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hub_client import explaining_hub_failures, optional_model_file
from syntactic_anomalies.models.backbone import text_backbone
from syntactic_anomalies.models.model import Head, NoHead
from syntactic_anomalies.models.reference import ModelRef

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
    with _reading(ref.source):
        return transformers.AutoConfig.from_pretrained(ref.source, trust_remote_code=False)


def is_generative(ref: ModelRef) -> bool:
    """Whether it was saved, or loaded, with a head that writes text."""
    if ref.tokenizer is not None:
        return ref.source.can_generate()
    return any(name.endswith(_GENERATIVE) for name in read_config(ref).architectures or ())


def language_model_head(ref: ModelRef) -> Head:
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
    with _reading(ref.source):
        found = optional_model_file(ref.source, "modules.json")
        modules = json.loads(found.read_bytes()) if found else []
        return [module["type"].rpartition(".")[2] for module in modules]


def read_pretrained(ref: ModelRef, head: Head, dtype: torch.dtype) -> tuple[Any, Any]:
    """The frozen network, on the CPU, and its tokenizer."""
    source, config = ref.source, read_config(ref)
    # The weights come last, since they can take gigabytes to fetch.
    kinds = _classes(source, config, head)
    with _reading(source):
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise InputError(f"{source} has no tokenizer files. Save the tokenizer beside the model.")
    for kind in kinds:
        with _reading(source):
            network, report = kind.from_pretrained(
                source, dtype=dtype, trust_remote_code=False, output_loading_info=True
            )
        if not (missing := _missing_weights(network, head, report["missing_keys"])):
            break
    else:
        raise (InputError if head == "none" else NoHead)(
            f"{source} lacks {len(missing)} of the weights that {type(network).__name__} needs, "
            f"such as {missing[0]}. They would be random. Is it the right kind of model?"
        )
    text_config = getattr(network.config, "text_config", None) or network.config
    network.config.use_cache = text_config.use_cache = False
    if head == "classifier" and getattr(text_config, "pad_token_id", None) is None:
        text_config.pad_token_id = -1  # Decoders refuse a batch without one, even unpadded.
    return network.eval().requires_grad_(False), tokenizer


def read_sentence_transformer(source: str, dtype: torch.dtype) -> Any:
    from sentence_transformers import SentenceTransformer

    with _reading(source):
        network = SentenceTransformer(
            source, device="cpu", trust_remote_code=False, model_kwargs={"dtype": dtype}
        )
    return network.eval()


def drop_pooler(backbone: Any, head: Head) -> None:
    """Only a classifier reads the pooler, which is random in checkpoints saved without it."""
    if head != "classifier" and getattr(backbone, "pooler", None) is not None:
        backbone.pooler = torch.nn.Identity()  # Some models call it without asking.


def revision_of(source: Any) -> str | None:
    """The commit that a Hub model was loaded from."""
    from huggingface_hub import try_to_load_from_cache

    if callable(source) or Path(source).exists():
        return None
    files = (try_to_load_from_cache(source, name) for name in ("config.json", "modules.json"))
    return next((Path(file).parent.name for file in files if isinstance(file, str)), None)


@contextmanager
def _reading(source: str) -> Iterator[None]:
    """Silence transformers' load reports, and explain its failures."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # Keep the bars of downloads, which are long, and drop the one for reading weights.
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        with explaining_hub_failures("model", source):
            yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _names_a_transformer(source: str) -> bool:
    return Path(source).is_dir() or not (source == "bow" or ":" in source or Path(source).exists())


def _can_have(config: Any, head: Head) -> bool:
    return type(config) in getattr(transformers, _AUTO_CLASSES[head][0])._model_mapping


def _classes(source: str, config: Any, head: Head) -> list[Any]:
    """What to load the weights as, best first."""
    if head != "none":
        name, wanted = _AUTO_CLASSES[head]
        if not _can_have(config, head):
            raise NoHead(f"{source} is a {config.model_type} model, and no {wanted}.")
        return [getattr(transformers, name)]
    auto = [transformers.AutoModel] * (type(config) in transformers.MODEL_MAPPING)
    saved: list[Any] = [getattr(transformers, name, None) for name in config.architectures or ()]
    saved = [kind for kind in saved if getattr(kind, "config_class", None) is type(config)][:1]
    # AutoModel gives a saved T5EncoderModel a random decoder, and takes any DPR for one kind.
    kinds = saved + auto if saved and "Encoder" in saved[0].__name__ else auto + saved
    if not kinds:
        raise InputError(
            f"{source} does not say which class its {config.model_type} weights belong to. Load "
            "it yourself, and pass it with tokenizer=."
        )
    return kinds


def _missing_weights(network: Any, head: Head, missing_keys: Any) -> list[str]:
    used_part = (text_backbone(network) if head == "none" else None) or network
    drop_pooler(used_part, head)
    used = set(map(id, used_part.parameters()))
    return [
        key
        for key, weight in network.named_parameters()
        if key in missing_keys and id(weight) in used
    ]
