"""Turns symbols, addresses and thread numbers back into the student's terms."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from warpgrade.device.virtual.ir.declarations import Declaration
from warpgrade.protocol.commands import ArrayName, Dim3, Launch
from warpgrade.text import counted

_LAST_COMPONENT = re.compile(r"E(\d{1,3})([A-Za-z_]\w*)$")
_FIRST_COMPONENT = re.compile(r"_ZL?(\d{1,3})(\w+)")


def source_name(symbol: str) -> str:
    """A variable's or kernel's name before mangling, or "" if the compiler made the name up."""
    if symbol.startswith("_ZZ") and (match := _LAST_COMPONENT.search(symbol)):
        return match[2][: int(match[1])]
    if match := _FIRST_COMPONENT.match(symbol):
        return match[2][: int(match[1])]
    return "" if symbol.startswith(("_", "$")) else symbol


def kernel_title(launch: Launch) -> str:
    return launch.title[:200] or source_name(launch.kernel)[:200] or launch.kernel[:200]


def coordinates(number: int, sides: Dim3) -> str:
    """Format a thread's or block's number as CUDA's coordinates, without unused axes."""
    x, y, _ = sides
    position = number % x, number // x % y, number // (x * y)
    used = max((axis for axis, side in enumerate(sides) if side > 1), default=0) + 1
    return str(position[0]) if used == 1 else str(position[:used])


def subscript(name: str, index: Sequence[int]) -> str:
    return f"{name}[{', '.join(map(str, index))}]"


def cpp_subscript(name: str, index: Sequence[int]) -> str:
    return name + "".join(f"[{each}]" for each in index)


def shape_text(shape: Sequence[int]) -> str:
    if len(shape) == 1:
        return counted(shape[0], "element")
    return f"shape {tuple(shape)}"


@dataclass(frozen=True)
class Array:
    """What is known of the array that an address belongs to."""

    name: str
    start: int
    itemsize: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] = ()
    declaration: Declaration | None = None

    @classmethod
    def declared(cls, declaration: Declaration, start: int, size: int) -> "Array":
        shape, itemsize = declaration.shape, declaration.itemsize
        if shape:
            shape = (size // max(itemsize * math.prod(shape[1:]), 1), *shape[1:])
        return cls(declaration.name, start, itemsize, shape, declaration=declaration)

    @classmethod
    def given(cls, array: ArrayName) -> "Array":
        name = array.name[:80] or "an array"
        return cls(name, array.address, max(array.itemsize, 1), array.shape[:8], array.strides[:8])

    @property
    def extent(self) -> str:
        """Completes a sentence about its size, such as "has 16 elements"."""
        if self.declaration and len(self.shape) > 1:
            return f"is declared as {cpp_subscript(self.name, self.shape)}"
        if self.declaration and not self.shape:
            return f"is one variable of {counted(self.itemsize, 'byte')}"
        return f"has {shape_text(self.shape)}"

    def element(self, address: int) -> str:
        """Name the element at `address`, such as `a[3, 1]`."""
        rest = address - self.start
        if self.declaration and not self.shape:
            position = rest // self.itemsize
            return f"(&{self.name})[{position}]" if position else self.name
        strides = list(self.strides)
        if len(strides) != len(self.shape) or any(stride <= 0 for stride in strides):
            strides = [self.itemsize]
            for extent in self.shape[:0:-1]:
                strides.insert(0, strides[0] * max(extent, 1))
        index = [0] * len(strides)
        for axis in sorted(range(len(strides)), key=lambda axis: -strides[axis]):
            index[axis], rest = divmod(rest, strides[axis])
        if self.declaration:
            return cpp_subscript(self.name, index)
        if " " in self.name:
            return f"element {index[0] if len(index) == 1 else tuple(index)} of {self.name}"
        return subscript(self.name, index)
