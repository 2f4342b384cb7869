"""Turns the PTX that NVRTC makes for a debugger into a checked build.

That PTX already keeps every access where the source has it. Here each of the student's variables
in memory gets a symbol of its own, each register that is read before it is written gets garbage,
and subscripts get index marks.
"""

import codecs
import dataclasses
import itertools
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from warpgrade.files import text_of
from warpgrade.findings import Place
from warpgrade.protocol.commands import CPP_MARK
from warpgrade.runner.cpp import dwarf, marks
from warpgrade.runner.cpp.nvrtc_branches import with_fewer_branches
from warpgrade.runner.cpp.nvrtc_subscripts import Array, Subscripts, declared_extents
from warpgrade.runner.student import StudentCode

_FUNCTION = re.compile(
    r"^((?:\.\w+ )*\.(?:entry|func)\b[^;{]*?\n\{)\n(.*?\n\$L__func_end\d+:\s*\n\})",
    re.MULTILINE | re.DOTALL,
)
_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"((?:[^"\\]|\\.)*)"', re.MULTILINE)
_POSITION = re.compile(r"\s*\.loc\s+(\d+) (\d+)")
_START = re.compile(r"^(\$L__func_begin\d+):", re.MULTILINE)
_SHARED = re.compile(r"\.shared \.align \d+ \.b8 (\w+)\[(\d+)\];")
_SHARED_NUMBER = re.compile(r"\.shared \.align \d+ \.[a-z](\d+) (\w+);")
_FRAME_ACCESS = re.compile(r"\[%SPL?\+(\d+)\]")
_FRAME_ADDRESS = re.compile(r"add\.u64\s+(%rd\d+), %SPL?, (\d+);")
_REGISTER = re.compile(r"%(?:rs|rd|fd|r|f)\d+\b")
_REGISTER_BYTES = {"%rs": 2, "%r": 4, "%f": 4, "%rd": 8, "%fd": 8}
_INSTRUCTION = re.compile(r"[\s{]*(?:@!?%?\w+\s+)?([a-z][\w.:]*)\s*(\{[^}]*\}|[^,]*)(.*)")
_NO_RESULT = ("bar.sync", "bar.warp", "bar.arrive", "barrier.sync", "call", "nanosleep")
_JUMP = re.compile(r"\s*(@\S+ )?(?:bra(?:\.uni)?\s+(\$L__BB\w+)|ret);")


def with_checks(ptx: str, code: StudentCode) -> bytes:
    """Raises `LookupError` or `ValueError` if the debugging information cannot be read."""
    module = _Module(ptx, code)
    text = _FUNCTION.sub(module.rewrite, ptx.partition("\t.section\t.debug_")[0])
    return "\n".join([text, *module.comments(), CPP_MARK.decode(), ""]).encode()


class _Module:
    def __init__(self, ptx: str, code: StudentCode) -> None:
        self._code, self._lines = code, marks.SourceLines()
        paths = {int(number): _unescaped(path) for number, path in _FILE.findall(ptx)}
        self._paths = {number: path for number, path in paths.items() if code.name(path)}
        self._groups = {number for number, path in paths.items() if "/cooperative_groups" in path}
        self._variables: dict[str, list[dwarf.Variable]] = defaultdict(list)
        self._arrays: dict[str, Array] = {}
        self._marks: dict[str, str] = {}
        self._numbers = itertools.count()
        for symbol, size in _SHARED.findall(ptx):
            self._arrays[symbol] = Array(marks.global_name(symbol) or "array", int(size))
        for bits, symbol in _SHARED_NUMBER.findall(ptx):
            name, size = marks.global_name(symbol) or "variable", int(bits) // 8
            self._marks[symbol] = marks.variable_mark(symbol, name, "plain", size, (), None)
        for variable in dwarf.variables_in(ptx):
            if variable.file in self._paths and variable.type.itemsize:
                self._variables[variable.function].append(variable)
                if variable.symbol and not variable.symbol.startswith("__local_depot"):
                    self._declare(variable.symbol, variable)

    def comments(self) -> Iterator[str]:
        """The marks that belong to no instruction."""
        yield from self._marks.values()
        for symbol, array in self._arrays.items():
            if symbol in self._marks:
                continue
            if shape := array.shape or self._declared_shape(array):
                itemsize = array.size // math.prod(shape)
                yield marks.variable_mark(symbol, array.name, "plain", itemsize, shape, None)

    def _declared_shape(self, array: Array) -> list[int]:
        """A shared array's extents, if the source gives them plainly and they fit its size."""
        source = "\n".join(text_of(Path(path)) for path in self._paths.values())
        shape = declared_extents(source, array.name)
        return shape if shape and array.size % math.prod(shape) == 0 else []

    def rewrite(self, function: re.Match[str]) -> str:
        header, body = function[1], function[2]
        start, position = _START.search(body), _POSITION.search(body)
        if not (start and position and int(position[1]) in self._paths):
            return f"{header}\n{with_fewer_branches(body)}"
        variables = self._variables[start[1]]
        if kernel := re.search(r"\.entry (\w+)", header):
            for each in variables:
                if each.is_parameter and each.type.target_size:
                    mark = marks.pointer_mark(kernel[1], each.name, each.type.target_size)
                    self._marks[f"{kernel[1]} {each.name}"] = mark
        declarations, body = self._split_frame(body, variables)
        garbage = list(self._garbage(body.split("\n"), variables))
        lines = with_fewer_branches(body).split("\n")
        lines = Subscripts(self._arrays).marked(lines, list(self._source_lines(lines)))
        # With these directives gone, a group's inlined barrier counts as the line that calls it.
        lines = [line for line in lines if not self._points_into_groups(line)]
        entry = lines.index(f"{start[1]}:") + 1
        return "\n".join([header, *declarations, *lines[:entry], *garbage, *lines[entry:]])

    def _points_into_groups(self, line: str) -> bool:
        position = _POSITION.match(line)
        return position is not None and int(position[1]) in self._groups - self._paths.keys()

    def _declare(self, symbol: str, variable: dwarf.Variable) -> None:
        kind, place = variable.type, self._place(variable)
        self._marks[symbol] = marks.variable_mark(
            symbol, variable.name, kind.kind, kind.itemsize, kind.shape, place
        )
        strides = [
            kind.itemsize * math.prod(kind.shape[axis + 1 :]) for axis in range(len(kind.shape))
        ]
        self._arrays[symbol] = Array(variable.name, _size(variable), strides)

    def _place(self, variable: dwarf.Variable) -> Place | None:
        path = self._paths.get(variable.file)
        return self._code.place(path, variable.line) if path else None

    def _source_lines(self, lines: list[str]) -> Iterator[str]:
        """The text of the student's line that each line of PTX comes from."""
        text = ""
        for line in lines:
            if (position := _POSITION.match(line)) and int(position[2]):
                path = self._paths.get(int(position[1]))
                text = self._lines.at(path, int(position[2])) if path else ""
            yield text

    def _split_frame(self, body: str, variables: list[dwarf.Variable]) -> tuple[list[str], str]:
        """Move the student's variables out of the one array in which a function keeps them all."""
        symbols: dict[range, str] = {}
        for variable in variables:
            span = range(variable.offset, variable.offset + _size(variable))
            if variable.symbol.startswith("__local_depot") and span and span not in symbols:
                symbols[span] = f"__variable{next(self._numbers)}"
                self._declare(symbols[span], variable)

        def find(offset: str) -> tuple[str, int] | None:
            within = (span for span in symbols if int(offset) in span)
            return next(((symbols[span], int(offset) - span.start) for span in within), None)

        def access(found: re.Match[str]) -> str:
            return f"[{at[0]}+{at[1]}]" if (at := find(found[1])) else found[0]

        def address(found: re.Match[str]) -> str:
            if not (at := find(found[2])):
                return found[0]
            return f"mov.u64 \t{found[1]}, {at[0]}{f'+{at[1]}' if at[1] else ''};"

        declarations = [f"\t.local .align 16 .b8 {symbols[span]}[{len(span)}];" for span in symbols]
        return declarations, _FRAME_ADDRESS.sub(address, _FRAME_ACCESS.sub(access, body))

    def _garbage(self, lines: list[str], variables: list[dwarf.Variable]) -> Iterator[str]:
        owners = {register: each for each in variables for register in each.registers}
        copies = re.findall(r"\tmov\.\w+\s+(%\w+), (%\w+);", "\n".join(lines))
        for register in sorted(_read_before_written(lines)):
            held = [register]
            for source in held:
                held += [to for to, origin in copies if origin == source and to not in held]
            # Any other is one of the compiler's own, such as for an empty struct.
            if variable := next((owners[each] for each in held if each in owners), None):
                symbol = f"__variable{next(self._numbers)}"
                size = _REGISTER_BYTES[register.rstrip("0123456789")]
                kind = dwarf.Type((), size, variable.type.kind)
                self._declare(symbol, dataclasses.replace(variable, type=kind))
                yield marks.unset_value(symbol, register, size)


def _size(variable: dwarf.Variable) -> int:
    return variable.type.itemsize * math.prod(variable.type.shape)


def _read_before_written(lines: list[str]) -> set[str]:
    """The registers that are live as a function starts."""
    reads: dict[str, set[str]] = defaultdict(set)
    writes: dict[str, set[str]] = defaultdict(set)
    successors: dict[str, list[str]] = defaultdict(list)
    block, falls_through = "", True
    for line in lines:
        if line.startswith("$L__BB"):
            if falls_through:
                successors[block].append(line.rstrip(":"))
            block, falls_through = line.rstrip(":"), True
        elif jump := _JUMP.match(line):
            successors[block] += filter(None, [jump[2]])
            falls_through = bool(jump[1])
        else:
            for opcode, first, rest in (
                m.groups() for m in map(_INSTRUCTION.match, line.split(";")) if m
            ):
                is_result = not (first.startswith("[") or opcode.startswith(_NO_RESULT))
                read = _REGISTER.findall(rest if is_result else first + rest)
                reads[block] |= set(read) - writes[block]
                writes[block].update(_REGISTER.findall(first) if is_result else ())
    changed = True
    while changed:
        changed = False
        for block in reversed(list(successors)):
            later = set().union(*(reads[after] for after in successors[block])) - writes[block]
            changed |= not later <= reads[block]
            reads[block] |= later
    return reads[""]


def _unescaped(path: str) -> str:
    return os.fsdecode(codecs.decode(path, "unicode_escape").encode("latin-1", errors="replace"))
