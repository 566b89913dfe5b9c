"""Reading a network's weights as one class, to main memory or straight to its devices."""

from typing import Any

import torch
import transformers
from accelerate.hooks import remove_hook_from_module

from syntactic_anomalies.models.compute.memory import gpu_index
from syntactic_anomalies.models.compute.modes import seeded
from syntactic_anomalies.models.loading import own_classes, sizes
from syntactic_anomalies.models.loading.adapters import Adapter
from syntactic_anomalies.models.loading.backbone import text_backbone
from syntactic_anomalies.models.loading.calling import has_own_forward
from syntactic_anomalies.models.loading.transformer import Head
from syntactic_anomalies.models.naming import own_code
from syntactic_anomalies.models.naming.files import (
    explaining_load_failures,
)
from syntactic_anomalies.models.naming.reference import ModelRef


def read_weights(
    ref: ModelRef,
    kind: Any,
    config: Any,
    head: Head,
    dtype: torch.dtype,
    adapter: Adapter | None,
    places: dict[str, Any] | None,
) -> tuple[Any, str | None]:
    """The network as one class, and why that class does not fit the weights, if it does not."""
    gpus = [
        gpu_index(place) if isinstance(place, torch.device) else place
        for place in set((places or {}).values())
        if isinstance(place, int) or getattr(place, "type", "") == "cuda"
    ]
    # Weights that are drawn at random must be the same each time, or the model's hash would vary.
    with seeded(0, gpus):
        if adapter:
            with adapter.reading_base():
                options = {"config": config, "ignore_mismatched_sizes": True}
                network, unread = _read_as(adapter.base, kind, config, dtype, places, **options)
        else:
            network, unread = _read_as(ref, kind, config, dtype, places)
        unread -= adapter.shapes.keys() if adapter else set()
        drawn = {key: weight for key, weight in network.named_parameters() if key in unread}
        name = type(network).__name__
        if adapter and (unfit := adapter.add_to(network)):
            return None, (
                f"{len(unfit)} weights of the adapter {ref.text} do not fit {adapter.base.text} as "
                f"a {name}, such as {unfit[0]}."
            )
    used_part = network
    if not has_own_forward(network):
        used_part = (text_backbone(network) if head == "none" else None) or network
        drop_pooler(used_part, head)
    used = set(map(id, used_part.parameters()))
    if missing := [key for key, weight in drawn.items() if id(weight) in used]:
        return None, (
            f"{ref.text} lacks {len(missing)} of the weights that {name} needs, such as "
            f"{missing[0]}. They would be random."
        )
    return network, None


def drop_pooler(backbone: Any, head: Head) -> None:
    """Only a classifier reads the pooler, which is random in checkpoints saved without it."""
    has_pooler = getattr(backbone, "pooler", None) is not None
    if head != "classifier" and has_pooler and not has_own_forward(backbone):
        backbone.pooler = torch.nn.Identity()  # Some models call it without asking.


def from_pretrained(kind: Any, ref: ModelRef, **options: Any) -> Any:
    if kind is transformers.AutoConfig:
        own_code.check_trusted(ref, own_code.CONFIG)
    elif kind is transformers.AutoTokenizer:
        own_code.check_trusted(ref, own_code.TOKENIZER_CONFIG)
    with explaining_load_failures(ref):
        return kind.from_pretrained(
            ref.source, trust_remote_code=ref.trusted, **ref.hub_options, **options
        )


def weights_of(
    holder: ModelRef, kind: Any, config: Any, head: str, dtype: torch.dtype
) -> sizes.Weights | None:
    if own_classes.classes_in(config):
        return sizes.weights_in_files(holder, dtype)
    return sizes.weights_of_class(kind, config, dtype, has_head=head.endswith("_lm"))


def _read_as(
    holder: ModelRef,
    kind: Any,
    config: Any,
    /,
    dtype: torch.dtype,
    places: dict[str, Any] | None,
    **options: Any,
) -> tuple[Any, set[str]]:
    """The network, and the names of the weights that its files did not give."""
    if own_classes.classes_in(config):
        return own_classes.read_own(holder, kind, config, dtype, places and places[""])
    if places:
        options |= {"device_map": places}
    options |= {"use_kernels": False}  # Or transformers may fetch kernels from the Hub to run.
    network, report = from_pretrained(
        kind, holder, dtype=dtype, output_loading_info=True, **options
    )
    if places and len(set(places.values())) > 1:
        # That brings back the weights that wait in main memory, to be hashed and adapted.
        remove_hook_from_module(network, recurse=True)
    return network, {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
