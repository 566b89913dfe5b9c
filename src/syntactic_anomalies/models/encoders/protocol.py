"""What an encoder is, and the options that it is loaded with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.models.cache.outputs import Extractor
from syntactic_anomalies.models.encoders.token_states import TokenStateReader

POOLINGS = ("mean", "first", "last")
OWN_POOLING = "model"
"""Stands for a pooling when a model defines its own sentence embedding."""
Layers = str | int | Sequence[int]


class View(NamedTuple):
    """The layer and pooling that a vector comes from. Layer 0 is the embeddings."""

    layer: int | None = None
    pooling: str | None = None

    def __str__(self) -> str:
        return f"{self.layer}-{self.pooling}"


@dataclass(frozen=True)
class EncoderOptions:
    """The options that an encoder is loaded with. Each family uses those that apply to it."""

    device: torch.device
    dtype: str = "auto"
    layers: Layers = "last"
    poolings: Sequence[str] = ()
    random_seed: int | None = None
    """Replace the trained weights by random ones."""

    def __post_init__(self) -> None:
        for pooling in self.poolings:
            check_choice("pooling", pooling, POOLINGS)

    @property
    def chooses_views(self) -> bool:
        """If not, a model that has its own sentence embedding gives that."""
        return self.layers != "last" or bool(self.poolings)

    def views(self, name: str, depth: int) -> list[View]:
        layers = layer_numbers(self.layers, depth)
        if not layers or layers[0] < 0 or layers[-1] > depth:
            raise InputError(
                f"--layers {self.layers} does not fit {name}, whose layers run from 0 "
                f"(the embeddings) to {depth}."
            )
        return [View(layer, pooling) for pooling in self.poolings or ["mean"] for layer in layers]


def layer_numbers(layers: Layers, depth: int, first: int = 0) -> list[int]:
    """In order, and not yet checked against the model. `all` runs from `first` on."""
    if layers == "all":
        return list(range(first, depth + 1))
    if layers == "last":
        return [depth]
    return sorted({n + depth + 1 if n < 0 else n for n in _numbers(layers)})


def _numbers(layers: Layers) -> list[int]:
    try:
        parts: Any = str(layers).split(",") if isinstance(layers, str | int) else layers
        return [int(part) for part in parts]
    except ValueError:
        raise InputError(f"--layers takes last, all or numbers like 3,6, not {layers!r}.") from None


Encoder = Extractor[str, View]
"""Gives one vector per sentence in each view."""


def token_states_of(encoder: Encoder) -> TokenStateReader | None:
    """Only a transformer has them."""
    return getattr(encoder, "token_states", None)
