"""Checks a raw kernel's launch: its shape, and its arguments against its signature."""

import itertools
import re
from collections.abc import Sequence
from typing import Any, NoReturn

import cupy
import numpy as np

from warpgrade.findings import finding_at
from warpgrade.runner.cpp.signatures import Signatures
from warpgrade.runner.diagnosis import attach_finding
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.handles import Kernel
from warpgrade.runner.launch_shapes import advise_on_flat_launch

_DTYPES = {"float": "float32", "double": "float64", "int": "int32", "long long": "int64"}
_DECLARATION = re.compile(
    r"(?:const\s+)?(float|double|int|long long)\b\s*(?:const\s*)?(\*?)[\w\s]*?(\w+)"
)
_NAME = re.compile(r"(\w+)\s*(?:\[\w*\]\s*)*$")


def check_raw_launches(gpu: Forwarder) -> None:
    """Check each raw launch's arguments against the kernel's signature, which CuPy does not.

    With too few arguments CUDA reads past the end of the list, and with the wrong type it reads the
    bits as they are.
    """

    class RawKernel(cupy.RawKernel):  # type: ignore[misc]
        def __call__(self, grid: Any, block: Any, args: Any, **options: Any) -> None:
            _check_launch(gpu, self, grid, block, args)
            super().__call__(grid, block, args, **options)

    class ModuleKernel:
        """Wraps a module's kernel, which compiled code creates, so it cannot be subclassed."""

        def __init__(self, kernel: Any) -> None:
            vars(self)["_kernel"] = kernel

        def __getattr__(self, name: str) -> Any:
            return getattr(self._kernel, name)

        def __setattr__(self, name: str, value: Any) -> None:
            setattr(self._kernel, name, value)

        def __call__(self, grid: Any, block: Any, args: Any, **options: Any) -> None:
            _check_launch(gpu, self._kernel, grid, block, args)
            self._kernel(grid, block, args, **options)

    class RawModule(cupy.RawModule):  # type: ignore[misc]
        def get_function(self, name: str) -> ModuleKernel:
            return ModuleKernel(super().get_function(name))

    cupy.RawKernel, cupy.RawModule = RawKernel, RawModule


def _check_launch(gpu: Forwarder, raw: Any, grid: Any, block: Any, values: Sequence[Any]) -> None:
    if not isinstance(values, tuple):
        return
    kernel = gpu.handles.get(raw.kernel.ptr, Kernel)
    signatures = kernel.owner.build.labeller
    title, declared = "", list[str]()
    if isinstance(signatures, Signatures):
        title, declared = signatures.declaration(kernel.name)
    title = title or kernel.name

    def reject(message: str) -> NoReturn:
        error = TypeError(message)
        attach_finding(error, finding_at(gpu.code.running(), "invalid-launch", message, title))
        raise error

    def advise(message: str) -> None:
        place = gpu.code.running()
        gpu.report(finding_at(place, "invalid-launch", message, title, severity="advice"))

    if not (isinstance(grid, tuple) and isinstance(block, tuple)):
        reject("CuPy takes the grid and the block as tuples: kernel((blocks,), (threads,), ...).")
    advise_on_flat_launch(gpu, raw.kernel.ptr, title, grid, block)
    for number, (value, text) in enumerate(itertools.zip_longest(values, declared), start=1):
        if isinstance(value, cupy.ndarray) and not value.flags.c_contiguous:
            named = _NAME.search(text or "")
            advise(_describe_view(named[1] if named else f"argument {number}", value))
    needed = len(kernel.owner.module.kernels[kernel.name])
    if len(values) < needed:
        reject(f"{title} takes {needed} arguments, but the launch gives it {len(values)}.")
    for text, value in zip(declared, values, strict=False):
        if not (match := _DECLARATION.fullmatch(text.strip())):
            continue
        c_type, is_pointer, name, dtype = *match.groups(), np.dtype(_DTYPES[match[1]])
        if not is_pointer and _is_misread(value, dtype):
            reject(
                f"{name} is declared {c_type}, but the launch passes {value} as "
                f"{np.asarray(value).dtype}, and CuPy does not convert it. Pass np.{dtype}(...)."
            )
        if is_pointer and isinstance(value, cupy.ndarray) and _is_mistyped(value.dtype, dtype):
            advise(
                f"{name} is declared {c_type}*, but the array holds {value.dtype}, so the kernel "
                f"reads its bytes as other numbers. Make the array with dtype=cp.{dtype}."
            )


def _describe_view(name: str, view: Any) -> str:
    if view.flags.f_contiguous:
        layout = "stored column by column, as a transpose is"
    else:
        layout = f"a view whose strides are {view.strides} bytes"
    return (
        f"The array for {name}, of shape {view.shape}, is not contiguous in row-major order: it is "
        f"{layout}. A raw kernel gets only the address of its first element, and sees the memory "
        "underneath. Pass cp.ascontiguousarray(...) of it, and copy that back if it is an output."
    )


def _is_misread(value: Any, dtype: np.dtype[Any]) -> bool:
    """Whether the kernel would read a different number. A small Python int does fit a C int."""
    if not isinstance(value, int | float | np.integer | np.floating) or isinstance(value, bool):
        return False
    given = np.asarray(value)
    if given.dtype.kind in "iu" and dtype.kind == "i":
        return given.itemsize < dtype.itemsize
    return given.dtype != dtype and (bool(given != 0) or given.itemsize < dtype.itemsize)


def _is_mistyped(actual: np.dtype[Any], declared: np.dtype[Any]) -> bool:
    """Bytes and complex numbers never count, since they are often recast on purpose."""
    if actual.kind not in "iuf" or actual.itemsize == 1:
        return False
    return actual.itemsize != declared.itemsize or (actual.kind == "f") != (declared.kind == "f")
