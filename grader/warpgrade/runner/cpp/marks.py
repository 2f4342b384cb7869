"""The comments that a checked build of C++ carries, and the student's lines that they draw on.

`commands.LoadModule` describes those that the device reads.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from warpgrade.files import text_of
from warpgrade.findings import Place

_STATIC_NAME = re.compile(r"(?:_ZZ.*E|_ZL)(\d+)([A-Za-z_]\w*)")
_NESTED_NAME = re.compile(r"_ZN(?!\d+(?:cuda|cub|thrust|cooperative_groups)\d)(\d\w+)E")
"""A variable in a namespace that is no library's."""
_POINTER = re.compile(rb"// @pointer (\S+) (\w+) ([1-9]\d{0,9})")


def global_name(symbol: str) -> str:
    """The name of a variable that is not on the stack, or "" if a library or compiler made it."""
    if found := _STATIC_NAME.fullmatch(symbol):
        return found[2][: int(found[1])]
    if found := _NESTED_NAME.fullmatch(symbol):
        rest, name = found[1], ""
        while length := re.match(r"L?(\d+)", rest):
            end = length.end() + int(length[1])
            name, rest = rest[length.end() : end], rest[end:]
        return name if name.isidentifier() and not rest else ""
    return "" if symbol.startswith("_") else symbol


def variable_mark(
    symbol: str, name: str, kind: str, itemsize: int | str, shape: Sequence[int], at: Place | None
) -> str:
    extents = "".join(f"[{extent}]" for extent in shape) or "-"
    place = f"{at.line} {quote(at.file, errors='replace')}" if at else "0 -"
    return f"// @variable {symbol} {name} {kind} {itemsize} {extents} {place}"


def index_mark(name: str, axes: Iterable[tuple[int | str, int]]) -> str:
    return f"// @index {name} " + " ".join(f"{index} {extent}" for index, extent in axes)


def pointer_mark(kernel: str, parameter: str, itemsize: int | str) -> str:
    """Gives the size of what a kernel's parameter points to, for `Signatures`."""
    return f"// @pointer {kernel} {parameter} {itemsize}"


def pointer_sizes(checked_ptx: bytes) -> dict[tuple[str, str], int]:
    """The sizes in the pointer marks, by kernel and parameter."""
    marks = _POINTER.findall(checked_ptx)
    return {(kernel.decode(), name.decode()): int(size) for kernel, name, size in marks}


def unset_value(symbol: str, register: str, size: int) -> str:
    """PTX that gives a register the garbage of a variable that was never written."""
    return (
        f"{{ .local .align {size} .b8 {symbol}[{size}]; "
        f"ld.local.b{8 * size} {register}, [{symbol}]; }}"
    )


class SourceLines:
    def __init__(self) -> None:
        self._files: dict[str, list[str]] = {}

    def at(self, path: str, number: int) -> str:
        """A line without its comment, or "" if there is no such line."""
        if path not in self._files:
            self._files[path] = text_of(Path(path)).split("\n")
        return "".join(self._files[path][number - 1 : number]).partition("//")[0]
