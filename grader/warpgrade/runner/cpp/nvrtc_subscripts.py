"""Finds the subscripts of arrays with several axes in NVRTC's unoptimised PTX.

There `tile[r][c]` is the array's address plus one term for each axis. The same sum through a
pointer may run from one row into the next, so the student's line must spell the subscripts out.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from warpgrade.runner.cpp import marks

_ARITHMETIC = re.compile(
    r"\s*(mov\.u64|cvta\.\w+\.u64|add\.s64|shl\.b64|mul\.lo\.s64)\s+(%rd\d+), ([%\w]+)(?:, (\S+))?;"
)
_ACCESS = re.compile(r"\s*(?:ld|st)\.(?!param)[^\[]*\[(%rd\d+)(?:\+(-?\d+))?\]")
_SUBSCRIPT = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"


@dataclass
class Array:
    name: str
    size: int
    strides: list[int] = field(default_factory=list)
    """NVRTC does not describe a function's shared arrays, so theirs come from their first use."""

    @property
    def shape(self) -> list[int]:
        outer = (self.size, *self.strides)
        return [size // stride for size, stride in zip(outer, self.strides, strict=False)]


@dataclass(frozen=True)
class _Term:
    """A register times `bytes`, or just `bytes` if there is no register."""

    register: str
    bytes: int


@dataclass(frozen=True)
class _Address:
    array: Array
    terms: tuple[_Term, ...] = ()
    source: str = ""
    """The student's line that added the terms. On any other line, it is a pointer."""


class Subscripts:
    def __init__(self, arrays: dict[str, Array]) -> None:
        self._arrays = arrays
        self._addresses: dict[str, _Address] = {}
        self._products: dict[str, _Term] = {}

    def marked(self, lines: list[str], sources: list[str]) -> list[str]:
        """A function's lines with index marks. `sources` has the student's text for each."""
        accesses = dict(self._accesses(lines, sources))
        for index, address in accesses.items():
            _learn_strides(address, sources[index])
        return [
            _mark(accesses[index], sources[index]) + line if index in accesses else line
            for index, line in enumerate(lines)
        ]

    def _accesses(self, lines: list[str], sources: list[str]) -> Iterator[tuple[int, _Address]]:
        for index, (line, source) in enumerate(zip(lines, sources, strict=True)):
            if arithmetic := _ARITHMETIC.match(line):
                self._follow(*arithmetic.groups(""), source=source)
            elif (access := _ACCESS.match(line)) and (address := self._addresses.get(access[1])):
                offset = (_Term("", int(access[2])),) if access[2] else ()
                if address.source in ("", source):
                    yield index, _Address(address.array, address.terms + offset)

    def _follow(self, *parts: str, source: str) -> None:
        opcode, result, first, second = parts
        is_number = second.lstrip("-").isdigit()
        if opcode == "mov.u64":
            if first in self._arrays:
                self._addresses[result] = _Address(self._arrays[first])
        elif opcode.startswith(("shl", "mul")):
            if is_number:
                factor = 1 << int(second) if opcode.startswith("shl") else int(second)
                self._products[result] = _Term(first, factor)
        elif (base := self._addresses.get(first)) and not second:
            self._addresses[result] = base
        elif base and base.source in ("", source) and _axes_written(base.array, source):
            term = _Term("", int(second)) if is_number else self._products.get(second)
            terms = (*base.terms, term or _Term(second, 1))
            self._addresses[result] = _Address(base.array, terms, source)


def declared_extents(source: str, name: str) -> list[int]:
    """Those of the shared array `name`. Empty unless each is a number, or a constant set to one."""
    pattern = rf"__shared__\b[^;]*?\b{re.escape(name)}\s*((?:\[[^\]]*\]\s*)+)"
    if len(declarations := set(re.findall(pattern, source))) != 1:
        return []
    extents = []
    for written in re.findall(r"\[\s*(.*?)\s*\]", declarations.pop()):
        constant = rf"\b(?:define\s+{re.escape(written)}\s+|int\s+{re.escape(written)}\s*=\s*)"
        values = set(re.findall(rf"{constant}(\d+)\s*(?:;|//|$)", source, re.MULTILINE))
        value = values.pop() if len(values) == 1 else written
        if not re.fullmatch(r"[1-9]\d{0,8}", value):
            return []
        extents.append(int(value))
    return extents


def _axes_written(array: Array, source: str) -> int:
    """How many subscripts the array has wherever a line names it. 0 if it may make a pointer."""
    uses = re.findall(rf"(&*)[\s(]*\b{re.escape(array.name)}\b((?:\s*{_SUBSCRIPT})*)", source)
    counts = {0 if sign == "&" else len(re.findall(_SUBSCRIPT, rest)) for sign, rest in uses}
    return counts.pop() if len(counts) == 1 else 0


def _learn_strides(address: _Address, source: str) -> None:
    array = address.array
    strides = [term.bytes for term in address.terms if term.register]
    nested = zip((array.size, *strides), strides, strict=False)
    fits = all(inner > 0 and outer % inner == 0 for outer, inner in nested)
    if fits and not array.strides and len(strides) == _axes_written(array, source):
        array.strides = strides


def _mark(address: _Address, source: str) -> str:
    """The line to put before an access, or "" if its subscripts are not certain."""
    array, strides = address.array, address.array.strides
    if len(strides) < 2 or not array.size or _axes_written(array, source) != len(strides):
        return ""
    indices: list[int | str] = []
    for term in address.terms:
        if len(indices) == len(strides):
            break  # The rest selects a member.
        rest = strides[len(indices) :]
        if term.register and term.bytes not in rest:
            return ""
        # NVRTC leaves out a subscript of 0.
        divisors = (axis for axis, stride in enumerate(rest) if term.bytes % stride == 0)
        skipped = rest.index(term.bytes) if term.register else next(divisors, len(rest) - 1)
        if skipped and not re.search(rf"\b{re.escape(array.name)}(?:{_SUBSCRIPT})*\[0\]", source):
            return ""
        indices += [*[0] * skipped, term.register or term.bytes // rest[skipped]]
    indices += [0] * (len(strides) - len(indices))
    return f"\t{marks.index_mark(array.name, zip(indices, array.shape, strict=True))}\n"
