"""Reads C++ kernels' signatures, to name a launch's kernel and arrays."""

import functools
import re
import struct
from collections.abc import Sequence

from warpgrade.protocol.commands import ArrayName
from warpgrade.runner.cpp.marks import pointer_sizes
from warpgrade.runner.driver.handles import LaunchLabel, Spans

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


class Signatures:
    """The kernels declared in one C++ source. Calling it labels a launch of one of them."""

    def __init__(self, source: str, device_memory: Spans, checked_ptx: bytes = b"") -> None:
        self._pointer_sizes = pointer_sizes(checked_ptx)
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
        arrays = map(functools.partial(self._array, kernel), parameters, arguments)
        return LaunchLabel(title, [array for array in arrays if array])

    def _array(self, kernel: str, parameter: str, argument: bytes) -> ArrayName | None:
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
            name = match[2] or match[3]
            if not (span := self._device_memory.find(address)):
                return ArrayName(name, address, 0, (), ())
            declared = 8 if "*" in match[1] else _item_bytes(match[1])
            itemsize = declared or self._pointer_sizes.get((kernel, name), 1)
            count = (span.address + span.size - address) // itemsize
            return ArrayName(name, address, itemsize, (count,), (itemsize,))
        return None


def _item_bytes(spelling: str) -> int | None:
    """The size of a C++ type, or None for one of the program's own."""
    name = "".join(_QUALIFIER.sub("", spelling).split())
    if name[-1:] in ("2", "3", "4") and name[:-1] in _ITEM_BYTES:
        return _ITEM_BYTES[name[:-1]] * int(name[-1])
    return _ITEM_BYTES.get(name)
