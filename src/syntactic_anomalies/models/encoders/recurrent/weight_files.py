"""Reading old checkpoints. Most are pickles, and none of them may run code."""

import hashlib
import pickle
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.hashing import file_digest


@contextmanager
def explaining_bad_file(path: Path, expected: str) -> Iterator[None]:
    """A damaged or foreign file can fail in almost any way, and the remedy is always the same."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. It should be {expected}.")
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} is cut short, or is not {expected}: {type(error).__name__}: "
            f"{first_line(error)[:200]}"
        ) from error


def state_dict(path: Path) -> dict[str, torch.Tensor]:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        # PyTorch's own message suggests turning the protection off.
        raise ValueError("it holds more than tensors, and loading it could run code") from None


def plain_pickle(file: IO[bytes], encoding: str = "utf-8") -> Any:
    return _DataUnpickler(file, encoding=encoding, errors="replace").load()


def array_rows(path: Path) -> Sequence[np.ndarray]:
    """The rows of a .npy file, which may be a pickled array of arrays."""
    npy = np.lib.format
    with path.open("rb") as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        header = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(
            file
        )
        # Python 2 wrote an array's bytes as text.
        return plain_pickle(file, "latin1").values if header[2].hasobject else np.load(path, "r")


def content_hash(*paths: Path) -> str:
    hasher = hashlib.sha256()
    for path in paths:
        hasher.update(bytes.fromhex(file_digest(path)))
    return hasher.hexdigest()


class _PickledType:
    def __init__(self, code: str, *flags: object) -> None:
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]


class _PickledArray:
    """NumPy's own class would let a crafted file pass raw bytes off as pointers."""

    def __init__(self, *empty_form: object) -> None:
        self.values: Any = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, is_fortran, data = state
        if kind.code.startswith("O"):
            self.values = [item.values for item in data]
            return
        raw = data.encode("latin1") if isinstance(data, str) else data
        flat = np.frombuffer(raw, kind.byte_order + kind.code)
        self.values = flat.reshape(shape, order="F" if is_fortran else "C")


_ADMITTED = {
    ("numpy.core.multiarray", "_reconstruct"): _PickledArray,
    ("numpy._core.multiarray", "_reconstruct"): _PickledArray,
    ("numpy", "ndarray"): _PickledArray,
    ("numpy", "dtype"): _PickledType,
    ("_codecs", "encode"): lambda text, encoding: text.encode("latin1"),
    ("collections", "OrderedDict"): OrderedDict,
}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ADMITTED:
            raise ValueError(f"it asks for {module}.{name}, and loading that could run code")
        return _ADMITTED[module, name]
