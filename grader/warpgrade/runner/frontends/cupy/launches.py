"""Reads C++ kernels' signatures, to name a launch's arrays and to check its arguments."""

import dataclasses
import functools
import re
import struct
from collections.abc import Sequence
from typing import Any, NoReturn

import cupy
import numpy as np

from warpgrade.findings import finding_at
from warpgrade.protocol.commands import ArrayName
from warpgrade.runner.diagnosis import attach_finding
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.handles import Kernel, LaunchLabel, Spans

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/|__launch_bounds__\s*\([^)]*\)", re.DOTALL)
_KERNEL = re.compile(r"__global__[^(){};]*?(\w+)\s*\(([^{};]*)\)\s*\{")
_COMMA = re.compile(r",(?![^<]*>)")
_ARRAY = re.compile(r"CArray<(.*?),\s*(\d+),.*>\s*(?:_raw_)?(\w+)$")
_POINTER = re.compile(r"(.*?)(?:\*[\w\s]*?\b(\w+)|\b(\w+)\s*\[\w*\])$", re.DOTALL)
_QUALIFIER = re.compile(r"\b(const|volatile|signed|unsigned(?=\s+\w)|thrust::|__restrict__)")
_ITEM_BYTES = {
    **dict.fromkeys(("char", "uchar", "bool", "int8_t", "uint8_t"), 1),
    **dict.fromkeys(("short", "ushort", "half", "__half", "float16", "__nv_bfloat16"), 2),
    **dict.fromkeys(("int16_t", "uint16_t"), 2),
    **dict.fromkeys(("int", "uint", "unsigned", "float", "int32_t", "uint32_t"), 4),
    **dict.fromkeys(("long", "longlong", "double", "size_t", "int64_t", "uint64_t"), 8),
    "complex<float>": 8,
    "complex<double>": 16,
}
_DTYPES = {"float": "float32", "double": "float64", "int": "int32", "long long": "int64"}
_DECLARATION = re.compile(
    r"(?:const\s+)?(float|double|int|long long)\b\s*(?:const\s*)?(\*?)[\w\s]*?(\w+)"
)


class Signatures:
    """The kernels declared in one C++ source. Calling it labels a launch of one of them."""

    def __init__(self, source: str, device_memory: Spans) -> None:
        self._source = source
        self._device_memory = device_memory

    @functools.cached_property
    def _kernels(self) -> dict[str, list[str]]:
        declarations = _KERNEL.findall(_COMMENT.sub(" ", self._source))
        return {name: _COMMA.split(parameters) for name, parameters in declarations}

    def declaration(self, kernel: str) -> tuple[str, list[str]]:
        """A kernel's name as written and each parameter's text. Empty if a macro hides them."""
        mangled = (name for name in self._kernels if f"{len(name)}{name}" in kernel)
        title = kernel if kernel in self._kernels else next(mangled, "")
        return title, self._kernels.get(title, [])

    def __call__(self, kernel: str, arguments: Sequence[bytes]) -> LaunchLabel:
        title, parameters = self.declaration(kernel)
        if len(parameters) != len(arguments):
            return LaunchLabel(title)
        arrays = map(self._array, parameters, arguments)
        return LaunchLabel(title, [array for array in arrays if array])

    def _array(self, parameter: str, argument: bytes) -> ArrayName | None:
        if match := _ARRAY.search(parameter.strip()):
            # A `CArray` is its address, its size, its shape and its strides.
            axes = int(match[2])
            if len(argument) != 16 + 16 * axes:
                return None
            address, _, *sizes = struct.unpack(f"<Q{1 + 2 * axes}q", argument)
            itemsize = _item_bytes(match[1]) or 1
            return ArrayName(match[3], address, itemsize, tuple(sizes[:axes]), tuple(sizes[axes:]))
        if (match := _POINTER.match(parameter.strip())) and len(argument) == 8:
            address = int.from_bytes(argument, "little")
            span, itemsize = self._device_memory.find(address), _item_bytes(match[1]) or 1
            if span:
                count = (span.address + span.size - address) // itemsize
                return ArrayName(match[2] or match[3], address, itemsize, (count,), (itemsize,))
        return None


def _item_bytes(spelling: str) -> int | None:
    """The size of a C++ type, or None for the program's own, which is then counted in bytes."""
    name = "".join(_QUALIFIER.sub("", spelling).split())
    if name[-1:] in ("2", "3", "4") and name[:-1] in _ITEM_BYTES:
        return _ITEM_BYTES[name[:-1]] * int(name[-1])
    return _ITEM_BYTES.get(name)


def check_raw_launches(gpu: Forwarder) -> None:
    """Check each raw launch's arguments against the kernel's signature, which CuPy does not.

    With too few arguments CUDA reads past the end of the list, and with the wrong type it reads the
    bits as they are.
    """

    class RawKernel(cupy.RawKernel):  # type: ignore[misc]
        def __call__(self, grid: Any, block: Any, args: Any, **options: Any) -> None:
            _check_arguments(gpu, self, args)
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
            _check_arguments(gpu, self._kernel, args)
            self._kernel(grid, block, args, **options)

    class RawModule(cupy.RawModule):  # type: ignore[misc]
        def get_function(self, name: str) -> ModuleKernel:
            return ModuleKernel(super().get_function(name))

    cupy.RawKernel, cupy.RawModule = RawKernel, RawModule


def _check_arguments(gpu: Forwarder, raw: Any, values: Sequence[Any]) -> None:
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
            message = (
                f"{name} is declared {c_type}*, but the array holds {value.dtype}, so the kernel "
                f"reads its bytes as other numbers. Make the array with dtype=cp.{dtype}."
            )
            finding = finding_at(gpu.code.running(), "invalid-launch", message, title)
            gpu.report(dataclasses.replace(finding, severity="advice"))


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
