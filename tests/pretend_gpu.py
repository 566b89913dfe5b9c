"""GPUs for a machine that has none.

The numbers are the CPU's. What is imitated is where each tensor lies, which operations that
allows, and how much fits. Real kernels and NCCL are not.
"""

import math
import os
import weakref
from collections import Counter
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import torch
from accelerate import PartialState
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

_CPU = torch.device("cpu")
_ONLY_ABOUT_A_TENSOR = {"__set__", "_has_compatible_shallow_copy_type"}


class _Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self.kind = torch.device(device).type


class PretendGpus(TorchFunctionMode):
    def __init__(self, kind, memory):
        super().__init__()
        self.kind, self.memory = kind, memory
        self.used, self.peak, self.operations = Counter(), Counter(), Counter()
        """By device index."""
        self.times_full = 0
        self._devices = weakref.WeakKeyDictionary()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), dict(kwargs or {})
        if name == "__get__":
            if (field := function.__self__.__name__) == "device":
                return self._device_of(args[0])
            if field in ("is_cpu", "is_cuda"):
                return self._device_of(args[0]).type == field[3:]
            return function(*args)
        if name in ("_parse_to", "device"):
            return function(*(self._named(a) if type(a) is int else a for a in args), **kwargs)
        if name in _ONLY_ABOUT_A_TENSOR:
            return function(*args, **kwargs)
        if name in ("to", "cpu"):
            return self._moved(args[0], *(args[1:] if name == "to" else [_CPU]), **kwargs)
        if kwargs.get("device") is not None:
            device = self._named(kwargs["device"])
            kwargs["device"] = _CPU if device.type == self.kind else device
        else:
            device = self._device_for(name, args, kwargs)
        if name in ("numpy", "__array__") and device != _CPU:
            raise TypeError(f"A tensor on {device} cannot become a NumPy array.")
        generator = kwargs.get("generator")
        if generator is not None and getattr(generator, "kind", "cpu") != device.type:
            raise RuntimeError(f"{name} on {device} was given another device's generator.")
        return self._allocated(function(*args, **kwargs), device)

    def _named(self, device):
        if type(device) is int:
            return torch.device(self.kind, device)
        device = torch.device(device)
        return torch.device(self.kind, device.index or 0) if device.type == self.kind else device

    def _device_of(self, tensor):
        with torch._C.DisableTorchFunction():
            return self._devices.get(tensor.untyped_storage(), tensor.device)

    def _device_for(self, name, args, kwargs):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        if name in ("copy_", "__setitem__"):  # These may cross between devices.
            return self._device_of(args[0])
        # As in CUDA, a CPU's scalars and indices go with a tensor on any device.
        devices = {
            self._device_of(tensor)
            for tensor in tensors
            if self._device_of(tensor) != _CPU
            or (tensor.ndim and (name != "__getitem__" or tensor is args[0]))
        }
        if len(devices) > 1:
            raise RuntimeError(f"{name} was given tensors on {sorted(map(str, devices))}.")
        return devices.pop() if devices else _CPU

    def _moved(self, tensor, *args, **kwargs):
        source = device = self._device_of(tensor)
        dtype = tensor.dtype
        for option in (*args, kwargs.get("device"), kwargs.get("dtype")):
            if isinstance(option, torch.Tensor):
                device, dtype = self._device_of(option), option.dtype
            elif isinstance(option, torch.dtype):
                dtype = option
            elif type(option) in (str, int, torch.device):
                device = self._named(option)
        real = _CPU if device.type == self.kind else device
        moved = tensor.to(real, dtype, copy=kwargs.get("copy", False) or device != source)
        return self._allocated(moved, device)

    def _allocated(self, result, device):
        if device.type != self.kind:
            return result
        index = device.index
        self.operations[index] += 1
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.untyped_storage() not in self._devices:
                storage = tensor.untyped_storage()
                if self.used[index] + storage.nbytes() > self.memory[index]:
                    self.times_full += 1
                    if self.kind == "mps":
                        raise RuntimeError("MPS backend out of memory")
                    raise torch.OutOfMemoryError("CUDA out of memory.")
                self._devices[storage] = device
                self.used[index] += storage.nbytes()
                self.peak[index] = max(self.peak[index], self.used[index])
                weakref.finalize(storage, self.used.subtract, {index: storage.nbytes()})
        return result


@contextmanager
def pretend_gpus(*memory, kind="cuda"):
    """One GPU for each size in bytes, or one of any size. PyTorch and accelerate find them."""
    gpus = PretendGpus(kind, list(memory or [math.inf]))
    answers = {"torch.accelerator.current_accelerator": lambda **_: torch.device(kind)}
    if kind == "mps":
        answers["torch.backends.mps.is_available"] = lambda: True
        answers["torch.backends.mps.is_built"] = lambda: True
        answers["torch.mps.empty_cache"] = lambda: None
    else:
        answers |= {
            "torch.cuda.is_available": lambda: True,
            "torch.cuda.is_bf16_supported": lambda **_: True,
            "torch.cuda.is_current_stream_capturing": lambda: False,
            "torch.cuda.device_count": lambda: len(gpus.memory),
            "torch.cuda.current_device": lambda: 0,
            "torch.cuda.set_device": lambda device: None,
            # A CUDA build of PyTorch would hand an LSTM's weights to the real cuDNN.
            "torch.backends.cudnn.is_acceptable": lambda tensor: False,
            "torch.cuda.mem_get_info": lambda n: (gpus.memory[n] - gpus.used[n], gpus.memory[n]),
            "accelerate.big_modeling.check_cuda_p2p_ib_support": lambda: True,
            "accelerate.state.check_cuda_p2p_ib_support": lambda: True,
        }
    with ExitStack() as stack:
        for name, answer in (answers | {"torch.Generator": _Generator}).items():
            stack.enter_context(patch(name, answer))
        # transformers' threads would not see these GPUs, and it takes 1.2 GB of each for granted.
        variables = {"ACCELERATE_USE_CPU": "false", "HF_DEACTIVATE_ASYNC_LOAD": "1"}
        stack.enter_context(patch.dict(os.environ, variables))
        stack.enter_context(
            patch("transformers.modeling_utils.caching_allocator_warmup", lambda *_: None)
        )
        stack.enter_context(patch.dict(PartialState._shared_state, clear=True))
        yield stack.enter_context(gpus)
