"""A model's own classes: which one serves a head, building it, and giving it its weights.

`from_pretrained` builds a network without memory, and then leaves empty each buffer that is not
stored. It also fails on a class that does not call `post_init`. So the network is built as its
author wrote it, and the stored tensors are copied in.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import torch
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute.modes import restoring_state, seeded
from syntactic_anomalies.models.loading.calling import (
    call,
    config_of,
    device_of,
    input_embeddings,
    is_same,
    output_projection,
    token_logits,
)
from syntactic_anomalies.models.loading.random_weights import built
from syntactic_anomalies.models.loading.transformer import AUTO_CLASSES, Head, NoHead
from syntactic_anomalies.models.loading.weight_files import stored_tensors
from syntactic_anomalies.models.naming.files import explaining_load_failures
from syntactic_anomalies.models.naming.own_code import UntrustedCode
from syntactic_anomalies.models.naming.reference import ModelRef

_LANGUAGE_HEADS: tuple[Head, ...] = ("causal_lm", "masked_lm")
_ENDINGS: dict[Head, str] = {"causal_lm": "CausalLM", "masked_lm": "MaskedLM"}
_SETTLE = (
    "Choose with --method sum or --method pll-word-l2r of `prefer`, or name one class under "
    '"architectures" in its config.json.'
)


def classes_in(config: Any) -> dict[str, str]:
    """The model's own, by the Auto class that each stands for."""
    auto_map = getattr(config, "auto_map", None) or {}
    return {auto: name for auto, name in auto_map.items() if auto.startswith("AutoModel")}


def own_kinds(ref: ModelRef, config: Any, head: Head, is_adapter: bool = False) -> list[Any]:
    """The classes to read it as, best first. `ref` holds the code.

    None is one of transformers', even if the model type has one.
    """
    classes = classes_in(config)
    if head == "none":
        saved = [name for name in classes.values() if is_saved_as(name, config)]
        language = [
            classes[auto] for h in _LANGUAGE_HEADS if (auto := AUTO_CLASSES[h][0]) in classes
        ]
        names = [classes["AutoModel"]] if "AutoModel" in classes else saved or language
        if len(names := list(dict.fromkeys(names or classes.values()))) > 1:
            raise InputError(
                f"{ref.name} can be read as {' or '.join(names)}, whose vectors may differ. Name "
                'one under "architectures" in its config.json, or load it and pass it.'
            )
        # An adapter's weights are named as in the class that it was trained in.
        names = [*saved, *names, *language] if is_adapter else names + saved
        return [_imported(ref, name) for name in dict.fromkeys(names)]
    auto, wanted = AUTO_CLASSES[head]
    if name := classes.get(auto) or (head in _LANGUAGE_HEADS and classes.get("AutoModel")):
        return [_imported(ref, name)]
    raise NoHead(f"The code of {ref.name} has no {wanted}: its auto_map lacks {auto}.")


def own_language_head(ref: ModelRef, config: Any, wanted: Head | None) -> Head:
    """Of a stored model. `wanted` settles it if the model can be read both ways."""
    classes = classes_in(config)
    named = {
        head: classes[auto]
        for head in _LANGUAGE_HEADS
        if (auto := AUTO_CLASSES[head][0]) in classes
    }
    if len(set(named.values())) > 1:
        saved = [head for head, name in named.items() if is_saved_as(name, config)]
        if wanted is None and len(saved) != 1:
            raise NoHead(f"{ref.name} can be a causal or a masked language model. {_SETTLE}")
        return wanted or saved[0]
    if len(named) == 1:
        return next(iter(named))
    # One class stands for both, or for AutoModel alone, so only its behaviour shows what it is.
    (kind,) = own_kinds(ref, config, "causal_lm")
    if not named and (head := _head_named_in(kind.__name__)):
        return head
    with explaining_load_failures(ref), seeded(0):
        network = built(kind, config, torch.float32)
        for weight in network.parameters():
            weight.normal_(std=0.1)  # A block that starts at zero would hide what it sees.
    return head_of_loaded(ref.name, network)


def head_of_loaded(name: str, network: Any) -> Head:
    """A causal model's logits do not depend on the tokens that follow."""
    device = device_of(network)
    rows = torch.tensor([[[5, 6, 7, 8]], [[5, 6, 9, 4]]], device=device)
    with restoring_state(network, device), torch.no_grad():
        network.eval()
        try:
            first, second = (token_logits(network, call(network, input_ids=ids)) for ids in rows)
        except Exception as error:  # Its code may raise any kind of error.
            raise NoHead(
                f"{name} fails on four tokens ({type(error).__name__}: {error})."
            ) from error
    if first is None or second is None:
        raise NoHead(f"{name} returns no logits over its vocabulary, so it is no language model.")
    # A model that is named causal and sees ahead is then refused, and not scored as a masked one.
    named = _head_named_in(type(network).__name__)
    if named and not getattr(config_of(network), "is_decoder", False):
        return named
    return "causal_lm" if is_same(first[:, :2], second[:, :2]) else "masked_lm"


def read_own(
    ref: ModelRef, kind: Any, config: Any, dtype: torch.dtype, device: Any = None
) -> tuple[Any, set[str]]:
    """The network with its stored weights, and the names of those that are not stored."""
    if getattr(config, "quantization_config", None):
        raise InputError(
            f"{ref.name} is quantised and has its own code. Load it yourself, and pass it with "
            "tokenizer=."
        )
    with explaining_load_failures(ref):
        network = None
        if device:
            with suppress(Exception), torch.device(device):  # A constructor may need the CPU.
                network = built(kind, config, dtype)
        network = built(kind, config, dtype) if network is None else network
        unread = _copy_into(network, stored_tensors(ref))
        if unread and not all(map(_is_of_pooler, unread)):
            with suppress(Exception):  # Its class may not suit `from_pretrained` at all.
                unread &= _copy_into(network, _converted(ref, kind, config, dtype))
    for name in filter(_is_of_pooler, unread):
        network.get_parameter(name).fill_(torch.nan)  # If the output needs it, that then shows.
    return network, {name for name in unread if not _is_of_pooler(name)}


def _imported(ref: ModelRef, name: str) -> Any:
    if not ref.trusted:
        raise UntrustedCode(f"{ref.text} needs its own code. Pass --trust-remote-code to run it.")
    # transformers keeps a folder's code under a hash of its text, so an edit is imported anew.
    with explaining_load_failures(ref):
        return get_class_from_dynamic_module(name, ref.source, **ref.hub_options)


def is_saved_as(name: str, config: Any) -> bool:
    return name.rpartition(".")[2] in (config.architectures or ())


def _head_named_in(class_name: str) -> Head | None:
    return next((head for head, end in _ENDINGS.items() if class_name.endswith(end)), None)


def _is_of_pooler(name: str) -> bool:
    return re.search(r"(^|\.)pooler\.", name) is not None


def _copy_into(network: Any, tensors: Iterable[tuple[str, torch.Tensor]]) -> set[str]:
    """Returns the names of the parameters that got no value."""
    parameters = dict(network.named_parameters(remove_duplicate=False))
    targets, prefix = network.state_dict(keep_vars=True), getattr(network, "base_model_prefix", "")
    named, filled = set[str](), set[int]()
    for stored_name, tensor in tensors:
        # A body may be read from the weights of a model with a head, or the other way round.
        forms = (stored_name, stored_name.removeprefix(f"{prefix}."), f"{prefix}.{stored_name}")
        name = next((form for form in forms if form in targets), None)
        if name is None or (name in named and name != stored_name):
            continue
        target, (owner, _, attribute) = targets[name], name.rpartition(".")
        if name not in parameters:
            dtype = target.dtype if tensor.is_floating_point() else tensor.dtype
            value = tensor.to(target.device, dtype, copy=True)
            setattr(network.get_submodule(owner), attribute, value)
        elif tensor.shape != target.shape:
            continue
        elif id(target) not in filled or name in named:
            target.copy_(tensor)
        elif not torch.equal(value := tensor.to(target, copy=True), target):
            # The class ties two weights that were trained apart.
            untied = torch.nn.Parameter(value, requires_grad=False)
            setattr(network.get_submodule(owner), attribute, untied)
        named.add(name)
        filled.add(id(target))
    unread = {name for name, weight in parameters.items() if id(weight) not in filled}
    return unread - _tie_head(network, unread, filled)


def _tie_head(network: Any, unread: set[str], filled: set[int]) -> set[str]:
    """transformers 4 tied the head unless the config forbade it, and then saved one copy."""
    if not (unread and getattr(config_of(network), "tie_word_embeddings", True)):
        return set()
    with suppress(AttributeError, NotImplementedError):
        head, table = output_projection(network), input_embeddings(network)
        if table is None or head is None or head is not network.get_output_embeddings():
            return set()
        is_lacking = id(head.weight) not in filled and id(table.weight) in filled
        if is_lacking and head.weight.shape == table.weight.shape:
            names = {name for name in unread if network.get_parameter(name) is head.weight}
            head.weight = table.weight
            return names
    return set()


def _converted(ref: ModelRef, kind: Any, config: Any, dtype: torch.dtype) -> list[tuple[str, Any]]:
    """A class that extends one of transformers' may store its weights under older names."""
    unchanged = {"initialize_weights": lambda self: None, "__module__": kind.__module__}
    parents = (
        each
        for each in kind.__mro__
        if each.__module__.startswith("transformers.models.") and "forward" in vars(each)
    )
    reader: Any = next(parents, None) or type(kind.__name__, (kind,), unchanged)
    network, report = reader.from_pretrained(
        ref.source, config=config, dtype=dtype, output_loading_info=True, **ref.hub_options
    )
    # A class can keep missing weights out of the report, but only those that were read are marked.
    return [
        (name, tensor.detach())
        for name, tensor in network.state_dict(keep_vars=True).items()
        if name not in report["missing_keys"] and getattr(tensor, "_is_hf_initialized", False)
    ]
