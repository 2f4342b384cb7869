"""From a compiled program's addresses to the student's lines, and to what is written there."""

import bisect
import functools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from warpgrade.cpp_text import only_code
from warpgrade.files import text_of
from warpgrade.findings import Place
from warpgrade.runner.student import StudentCode

_STATEMENT_START = re.compile(r"(?:^|[;{})]|\belse|\bdo|^\s*#.*)$")
_LAUNCH = re.compile(r"(?:\w\s{0,80})?<<<([^;]*?)>>>[^;]*")
_CALL_LINES = 4
"""A call inside a macro's arguments counts as on the macro's line, so it may be further down."""


class _Row(NamedTuple):
    offset: int
    function: int
    """The offset at which the function starts. 0 in the row that ends one."""
    place: Place | None


class LineTable:
    def __init__(self, program: Path, code: StudentCode) -> None:
        with program.open("rb") as file:
            debug = ELFFile(file).get_dwarf_info(relocate_dwarf_sections=False)
            tables = (debug.line_program_for_CU(unit) for unit in debug.iter_CUs())
            rows = (row for table in tables for row in _rows(table, code))
            self._rows = sorted(rows, key=lambda row: (row.offset, row.function))

    def lines(self, offsets: Iterable[int]) -> Iterator[tuple[int, Place]]:
        """The function and the line of each call in a backtrace that is in a student's file."""
        for offset in offsets:
            index = bisect.bisect_right(self._rows, offset, key=lambda row: row.offset)
            if index and (row := self._rows[index - 1]).place:
                yield row.function, row.place


def _rows(table: Any, code: StudentCode) -> Iterator[_Row]:
    folders = [Path(), *(Path(os.fsdecode(folder)) for folder in table["include_directory"])]
    paths = (folders[file.dir_index] / os.fsdecode(file.name) for file in table["file_entry"])
    names = [None, *(code.name(str(path)) for path in paths)]
    place, function = None, None
    for state in filter(None, (entry.state for entry in table.get_entries())):
        function = state.address if function is None else function
        # A header's code that was inlined counts as the student's line before it.
        if (name := names[state.file]) and state.line:
            place = Place(name, state.line)
        # The linker leaves the lines of a function that it has dropped at address 0.
        if function and place:
            yield (
                _Row(state.address, 0, None)
                if state.end_sequence
                else _Row(state.address, function, place)
            )
        if state.end_sequence:
            place, function = None, None


@dataclass(frozen=True)
class WrittenCall:
    arguments: tuple[str, ...]
    is_discarded: bool
    """Whether the call is a whole statement, so that nothing looks at its result."""


class SourceText:
    """The student's files, with comments and strings blanked out."""

    def __init__(self, code: StudentCode) -> None:
        self._code = code
        self.of = functools.cache(self._read)
        self.call_at = functools.cache(self._find_call)
        self.sides_written = functools.cache(self._count_sides)

    def line(self, place: Place | None) -> str:
        return (
            "".join(self.of(place.file).split("\n")[place.line - 1 : place.line]) if place else ""
        )

    def _read(self, file: str) -> str:
        path = next(path for path, name in self._code.files.items() if name == file)
        try:
            return only_code(text_of(Path(path)))
        except OSError:
            return ""

    def _find_call(self, place: Place | None, name_pattern: str) -> WrittenCall | None:
        lines = self.of(place.file).split("\n") if place else []
        if not place or place.line > len(lines):
            return None
        before = "\n".join(lines[max(place.line - 1 - _CALL_LINES, 0) : place.line - 1]) + "\n"
        text = "\n".join(lines[place.line - 1 : place.line + 3 * _CALL_LINES])
        found = re.search(rf"\b(?:{name_pattern})\s*(?:<[^<>;]*>\s*)?\(", text)
        if not found or ";" in text[len(lines[place.line - 1]) : found.start()]:
            return None
        lead = (before + text[: found.start()]).rstrip().rpartition("\n")[2]
        return WrittenCall(_arguments(text[found.end() :]), bool(_STATEMENT_START.search(lead)))

    def _count_sides(self, place: Place | None) -> tuple[int, int]:
        """How many sides the launch at a line gives its grid and its block; 3 if unclear."""
        text = self.of(place.file) if place else ""
        for launch in _LAUNCH.finditer(text):
            first, last = (text.count("\n", 0, end) + 1 for end in launch.span())
            if place and first <= place.line <= last:
                grid, block, *_ = *_arguments(launch[1]), ""
                before = text[: launch.start()]
                return _sides(grid, before), _sides(block, before)
        return 3, 3


def _sides(shape: str, before: str) -> int:
    """`shape` is a number, a `dim3`, or a variable that is declared in the text `before`."""
    if made := re.match(r"(?:dim3\s*\(|(?:dim3\s*)?\{)(.*)", shape):
        return len(_arguments(made[1]))
    if not shape.isidentifier():
        is_arithmetic = re.search(r"^\d|[-+*/]", re.sub(r"\w\s*\(.*\)|->", "f", shape))
        return 1 if is_arithmetic or "dim3" not in before else 3
    declared = re.findall(rf"\b(dim3\b[^;]*?|auto\s+)\b{shape}\b([^;]*)", before)
    if not declared:
        return 1
    kind, rest = declared[-1]
    if kind.startswith("auto"):
        value = rest.lstrip("= ")
        return 3 if value.isidentifier() else _sides(value, "dim3")
    given = re.match(r"\s*(?:=\s*(?:dim3\s*)?)?[({](.*)", rest, re.DOTALL)
    is_changed = re.search(rf"\b{shape}\s*\.\s*[yz]\s*=", before)
    return len(_arguments(given[1])) if given and not is_changed else 3


def _arguments(text: str) -> tuple[str, ...]:
    """Split what follows a call's opening bracket at its commas."""
    arguments, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            break
        if character == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += character
    return tuple(" ".join(argument.split()) for argument in arguments)
