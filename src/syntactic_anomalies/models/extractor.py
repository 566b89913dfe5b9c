"""What the cache needs from anything that turns texts into numbers."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

Input = TypeVar("Input", str, tuple[str, str])
Output = TypeVar("Output", bound=Hashable)


class Extractor(ABC, Generic[Input, Output]):
    """Gives a row of numbers per text: sentence vectors, log-probabilities or label logits."""

    name: str
    outputs: list[Output]
    """What one pass gives. The cache stores each under its `str`."""
    fingerprint: str | None
    """Changes whenever the numbers would. None keeps them out of the cache."""
    details: dict[str, Any]
    """What a reader needs to repeat the run: revision, dtype, token limit."""
    thread_safe: bool = False
    """Whether several threads may call `extract` at once, after its first call."""
    is_per_token: bool = False
    """Whether each output is an object array, with a row of its own length for each text."""
    shares_prefixes: bool = False
    """Whether a batch should hold texts that start alike, whatever their lengths."""

    @abstractmethod
    def lengths(self, texts: Sequence[Input]) -> list[int]:
        """Each text's cost in tokens. As a rule, only texts of one length share a batch."""

    @abstractmethod
    def extract(self, batch: Sequence[Input]) -> list[np.ndarray]:
        """One [len(batch), width] array per output."""
