"""Keeps programs from the parts of PyTorch that need NVIDIA's driver, libraries or compiler.

A CUDA build would load the real driver for some, and die in an empty stand-in library for others.
"""

import os
import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import torch

from warpgrade.runner.frontends.torch import runtime
from warpgrade.runner.frontends.torch.names import replace
from warpgrade.runner.patching import wraps

_LAUNCH_DIRECTLY = "Launch the kernels directly."
_USE_RAW_KERNEL = "Launch CUDA C++ with cupy.RawKernel, on cupy.asarray(tensor)."
_USE_PROFILE = "Use `warpgrade run --profile`, or time with torch.cuda.Event."
_USE_EACH_DEVICE = "Use each device from one process, with torch.cuda.device."

REFUSED = {
    "torch.cuda.CUDAGraph": _LAUNCH_DIRECTLY,
    "torch.cuda.graph": _LAUNCH_DIRECTLY,
    "torch.cuda.graph_pool_handle": _LAUNCH_DIRECTLY,
    "torch.cuda.make_graphed_callables": _LAUNCH_DIRECTLY,
    "torch.accelerator.Graph": _LAUNCH_DIRECTLY,
    "torch.cuda.MemPool": "Allocate in the ordinary way.",
    "torch.cuda.CUDAPluggableAllocator": "Allocate in the ordinary way.",
    "torch.cuda._compile_kernel": _USE_RAW_KERNEL,
    "torch.cuda.GreenContext": "",
    "torch.cuda.utilization": "",
    "torch.cuda.memory_usage": "",
    "torch.cuda.device_memory_used": "Use torch.cuda.mem_get_info.",
    "torch.cuda.temperature": "",
    "torch.cuda.power_draw": "",
    "torch.cuda.clock_rate": "",
    "torch.cuda.list_gpu_processes": "",
    "torch.cuda.nccl.version": "",
    "torch.profiler.profile": _USE_PROFILE,
    "torch.autograd.profiler.profile": _USE_PROFILE,
    "torch.autograd.profiler.emit_nvtx": _USE_PROFILE,
    "torch.distributed.init_process_group": _USE_EACH_DEVICE,
    "torch.nn.DataParallel": _USE_EACH_DEVICE,
}
"""What to do instead, by the name of the function or class."""

_LAYOUTS = {
    "sparse": "SparsePrivateUse1",
    "compressed sparse": "SparseCsrPrivateUse1",
    "nested": "NestedTensorPrivateUse1",
    "quantised": "QuantizedPrivateUse1",
}
_LIBRARY = torch.library.Library("_", "IMPL")
_NATIVE_PREFIXES = ("_cuda_", "_nccl_", "_gds_", "_cudnn_")
_HARMLESS = {"_cuda_getCompiledVersion", "_cuda_isInBadFork"}


def install() -> None:
    for name, value in vars(torch._C).items():
        is_function = callable(value) and not isinstance(value, type)
        if name.startswith(_NATIVE_PREFIXES) and is_function and name not in _HARMLESS:
            setattr(torch._C, name, _native(name))
    if not torch.version.cuda:
        torch._C.__getattr__ = _native  # A CPU build lacks them.
    for name, remedy in REFUSED.items():
        _refuse(name, remedy)
    wraps(torch, "compile")(_compile)
    for module in (torch.library, torch._library.triton):
        # It only prepares a kernel for torch.compile, and imports packages that are not installed.
        wraps(module, "wrap_triton")(lambda _, kernel: kernel)
    wraps(torch.UntypedStorage, "_share_cuda_")(_refusing("sharing tensors between processes"))
    plans = torch.backends.cuda.cuFFTPlanCacheManager
    wraps(plans, "__getitem__")(_refusing("cuFFT's cache of plans"))
    for module in (torch.cuda._utils, torch.cuda.green_contexts):
        wraps(module, "_get_cuda_library")(_refusing("PyTorch's own calls of NVIDIA's driver"))
    for layout, key in _LAYOUTS.items():
        _LIBRARY.fallback(_refusing(f"{layout} tensors on the GPU"), key)
    _refuse_extensions()
    _hide_libraries()
    _ignore_profiler_marks()


def _refusing(feature: str, remedy: str = "") -> Callable[..., NoReturn]:
    return lambda *_, **__: runtime.refuse(feature, remedy)


def _native(name: str) -> Callable[..., NoReturn]:
    if not name.startswith(_NATIVE_PREFIXES):
        raise AttributeError(f"module 'torch._C' has no attribute '{name}'")
    return _refusing(f"this part of torch.cuda (torch._C.{name})")


def _refuse(name: str, remedy: str) -> None:
    module, _, attribute = name.rpartition(".")
    owner, refusal = sys.modules[module], _refusing(name, remedy)
    if isinstance(original := getattr(owner, attribute), type):
        # It stays the same class, since PyTorch subclasses it and names it in annotations.
        replace(original, __new__=refusal)
    else:
        wraps(owner, attribute)(refusal)


def _compile(_: Any, model: Any = None, *, disable: bool = False, **options: Any) -> Any:
    """PyTorch's own switches leave a function as it is."""
    switches = map(os.environ.get, ("TORCH_COMPILE_DISABLE", "TORCHDYNAMO_DISABLE"))
    if not disable and "1" not in switches:
        runtime.refuse(
            "torch.compile",
            "Call the function itself, write its kernel in Triton, or set TORCH_COMPILE_DISABLE=1.",
        )
    return (lambda function: function) if model is None else model


def _refuse_extensions() -> None:
    """The real module needs setuptools even to be imported."""
    module = ModuleType("torch.utils.cpp_extension")

    def attribute(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return None if name.isupper() else _refusing(f"{module.__name__}.{name}", _USE_RAW_KERNEL)

    vars(module)["__getattr__"] = attribute
    torch.utils.cpp_extension = sys.modules[module.__name__] = module


def _hide_libraries() -> None:
    """Answer as a build without them does, since programs ask before they choose a method."""
    replace(torch._C, _has_cudnn=False, _has_cusparselt=False, _has_magma=False)
    cudnn: Any = torch.backends.cudnn.m
    wraps(cudnn, "_init")(lambda original: False)
    wraps(cudnn, "is_acceptable")(lambda original, tensor: False)
    wraps(torch.backends.cusparselt, "version")(lambda original: None)
    for kind in ("flash", "efficient", "cudnn"):
        wraps(torch.backends.cuda, f"can_use_{kind}_attention")(lambda *_, **__: False)
    wraps(torch.cuda.nccl, "is_available")(lambda original, tensors: False)
    # Both list the real driver's devices and libraries.
    wraps(torch._C, "_show_config")(lambda original: f"PyTorch {torch.__version__} on Warpgrade\n")
    wraps(torch.profiler, "supported_activities")(lambda original: set())


def _ignore_profiler_marks() -> None:
    """With no profiler attached, they do nothing on a card either."""
    names = ("rangePushA", "rangePop", "rangeStartA", "rangeEnd", "markA")
    replace(torch.cuda.nvtx, _nvtx=SimpleNamespace(**dict.fromkeys(names, lambda *_: 0)))
