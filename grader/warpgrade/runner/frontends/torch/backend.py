"""Registers the device with PyTorch, in the place of its own CUDA."""

import contextlib
import ctypes
import os
import warnings
from typing import Any

import torch
from torch.utils.backend_registration import _DummyDeviceGuard, _DummyPrivateUse1Hook

from warpgrade.runner.frontends import Hooks
from warpgrade.runner.frontends.torch import (
    arithmetic,
    autocast,
    cuda_only,
    devices,
    factories,
    generators,
    operators,
    refusals,
    runtime,
    sharing,
    streams,
    tensors,
)
from warpgrade.runner.patching import wraps

_GUARDS = "_ZN3c104impl26device_guard_impl_registryE"
"""`c10::impl::device_guard_impl_registry`: for each type of device, a pointer to its driver."""
_CUDA = 1


def install(hooks: Hooks) -> None:
    runtime.connect(hooks)
    _take_the_name_cuda()
    _unlink_real_cuda()
    _run_backward_on_the_calling_thread()
    _take_custom_kernels()
    refusals.install()  # First, since it covers all of CUDA that the others do not replace.
    for part in (devices, streams, generators, tensors, factories, sharing):
        part.install()
    for kernels in (operators, arithmetic, cuda_only, autocast):
        kernels.install()


def _take_the_name_cuda() -> None:
    # PyTorch refuses "cuda", but keeps a name in lower case, and looks it up before its own.
    torch._C._rename_privateuse1_backend("Cuda")
    if torch._C._dispatch_key_for_device("cuda") != "PrivateUse1":
        raise RuntimeError('this release of PyTorch does not let another device be "cuda"')
    torch._C._acc.register_python_privateuseone_hook(_DummyPrivateUse1Hook())
    torch._C._acc.register_python_privateuseone_device_guard(_DummyDeviceGuard())


def _unlink_real_cuda() -> None:
    """Autograd counts the devices of every type, which would make a CUDA build load `libcuda`."""
    library = ctypes.CDLL(torch._C.__file__, os.RTLD_LAZY | os.RTLD_NOLOAD)
    (ctypes.c_void_p * (_CUDA + 1)).in_dll(library, _GUARDS)[_CUDA] = None


def _take_custom_kernels() -> None:
    """A program may register its operator's kernel under the key of PyTorch's own CUDA."""

    @wraps(torch.library.Library, "impl")
    def impl(
        original: Any, library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any
    ) -> None:
        key = dispatch_key or library.dispatch_key
        if library.ns != "aten" and key in ("CUDA", "AutogradCUDA", "AutocastCUDA"):
            key = key.replace("CUDA", "PrivateUse1")
        # PyTorch registers some of its own under both keys, and would warn of the second.
        is_ours = key == "PrivateUse1"
        with warnings.catch_warnings(action="ignore") if is_ours else contextlib.nullcontext():
            original(library, op_name, fn, key, **options)


def _run_backward_on_the_calling_thread() -> None:
    """The current stream and device belong to a thread, as does the student's running line."""

    @wraps(torch.autograd, "_engine_run_backward")
    def run_backward(original: Any, *arguments: Any, **options: Any) -> Any:
        with torch.autograd.set_multithreading_enabled(False):
            return original(*arguments, **options)
