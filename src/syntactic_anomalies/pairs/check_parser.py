"""Running the second parser, which is usually a transformer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies import Grammar, Skip
from syntactic_anomalies.anomalies.parser import parser_location, parser_release
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

OTHER_EDIT = Skip("the second parser gives another edit")
NO_EDIT = Skip("the second parser gives no edit")

# On a CPU, larger batches are slower and take gigabytes.
_BATCH_ON_CPU, _BATCH_ON_GPU = 4, 64


def has_gpu() -> bool:
    """Whether spaCy can use one, which it does through CuPy."""
    from thinc.compat import has_cupy_gpu

    return bool(has_cupy_gpu)


def check_parser_release(name: str, first: str | None, grammar: Grammar) -> str:
    """Load the second parser, so that a fault shows before the long work."""
    import torch

    if first and parser_location(name) == parser_location(first):
        raise InputError(f"--check-parser {name} is the first parser too. Name another one.")
    if torch.cuda.device_count() and not has_gpu():
        progress.tell("The second parser runs on the CPU. To use the GPU, install CuPy.")
    load_check_parser(name, grammar)
    return parser_release(name)


def load_check_parser(name: str, grammar: Grammar) -> "Language":
    with _on_its_device():
        return grammar.load_parser(name)


def parse_again(grammar: Grammar, parser: "Language", texts: Sequence[str]) -> list["Doc"]:
    """Texts sorted by length are about twice as quick, as they need less padding."""
    with _on_its_device():
        batch_size = _BATCH_ON_GPU if has_gpu() else _BATCH_ON_CPU
        return grammar.parse(parser, texts, batch_size)


@contextmanager
def _on_its_device() -> Iterator[None]:
    import torch
    from thinc.api import use_ops

    # One thread a process rounds alike for any --num-proc, and cannot hang after a fork.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with use_ops("cupy") if has_gpu() else nullcontext():
            yield
    finally:
        torch.set_num_threads(threads)
