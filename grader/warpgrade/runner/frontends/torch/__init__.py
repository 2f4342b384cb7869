"""PyTorch's tensors on a Warpgrade device. Nothing outside this folder uses PyTorch's internals.

`backend` gives PyTorch's slot for an outside device the name "cuda". So a tensor on the GPU is a
plain `torch.Tensor` that holds a device address, and PyTorch's own CUDA code never runs. The
dispatcher sends views, fills and copies to `operators`, and everything else to `arithmetic`.
"""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator
from typing import Any

from warpgrade.protocol.commands import Span
from warpgrade.protocol.runner import DeviceArray, HostArray
from warpgrade.runner.frontends import Hooks
from warpgrade.runner.patching import around_import


@contextlib.contextmanager
def hooked(hooks: Hooks) -> Iterator[None]:
    """Configure PyTorch's import and install the hooks. Any failure becomes an `ImportError`."""
    _load_own_toolkit()
    if "torch._utils_internal" not in sys.modules:  # As it is after an import that failed.
        around_import("torch._utils_internal", _without_preloading)
    # PyPI's build names CUDA's libraries, which are left out. It never calls them.
    flags = sys.getdlopenflags()
    sys.setdlopenflags(os.RTLD_LAZY)
    try:
        yield
        from warpgrade.runner.frontends.torch import backend

        backend.install(hooks)
    except MemoryError:
        raise
    except Exception as error:
        raise ImportError(f"{type(error).__name__}: {error}", name="torch") from error
    finally:
        sys.setdlopenflags(flags)


def _load_own_toolkit() -> None:
    """Numba and CuPy take the first library of a name to be loaded, and PyTorch has its own."""
    from cuda.pathfinder import load_nvidia_dynamic_lib

    for name in ("nvrtc", "cudart"):
        load_nvidia_dynamic_lib(name)


@contextlib.contextmanager
def _without_preloading() -> Iterator[None]:
    """Otherwise PyTorch loads every library of NVIDIA's that it finds on `sys.path`."""
    yield
    vars(sys.modules["torch._utils_internal"])["USE_GLOBAL_DEPS"] = False


def device_array(array: DeviceArray) -> Any:
    import torch  # First, since its import installs the hooks.

    from warpgrade.runner.frontends.torch.memory import borrow

    return borrow(array.address, getattr(torch, array.dtype), array.shape)


def host_array(array: Any) -> Any:
    """A CPU tensor on the memory of a NumPy array."""
    import torch

    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(array)


def is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def host_span(tensor: Any) -> Span | None:
    """The memory that a tensor covers, if it is on the host."""
    from warpgrade.runner.frontends.torch.memory import bytes_spanned

    return Span(tensor.data_ptr(), bytes_spanned(tensor)) if tensor.is_cpu else None


def to_message(tensor: Any) -> DeviceArray | HostArray:
    """What the judge gets for a tensor that `solve` has returned."""
    from warpgrade.runner.frontends.torch.kernels import dtype_name

    dtype, shape = dtype_name(tensor.dtype), tuple(tensor.shape)
    if tensor.is_cuda and tensor.is_contiguous():
        return DeviceArray(tensor.data_ptr(), dtype, shape)
    values = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous()
    return HostArray(ctypes.string_at(values.data_ptr(), values.nbytes), dtype, shape)


def finish_call() -> None:
    """Do nothing, since no work is deferred."""
