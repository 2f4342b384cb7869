"""The text in a student's files that could be CUDA C++: string literals, and whole C++ files."""

import ast
import functools
import sys
import tokenize
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from warpgrade.findings import Place
from warpgrade.languages.cupy import CUPY
from warpgrade.runner.student import StudentCode

HOLE = "{}"
"""Stands for a field of an f-string."""


@dataclass(frozen=True)
class Literal:
    path: str
    lines: tuple[str, ...]
    numbers: tuple[int, ...]
    """The line of the file on which each of `lines` stands."""


def literals_of(code: StudentCode, near: Place | None) -> list[Literal]:
    """Those that start closest above `near` come first, to settle ties between twins."""
    for module in list(sys.modules.values()):
        # Not `getattr`, which would make a lazy module load.
        is_module = issubclass(type(module), ModuleType)
        path = object.__getattribute__(module, "__dict__").get("__file__") if is_module else None
        if isinstance(path, str):
            code.name(path)
    paths = {Path(path).absolute() for path in code.files}
    for folder in {path.parent for path in paths}:
        beside = (path for pattern in ("*.cu", "*/*.cu") for path in folder.glob(pattern))
        paths.update(path for path in beside if code.name(str(path)))

    def distance(literal: Literal) -> tuple[bool, bool, int]:
        if near is None:
            return False, False, 0
        gap = near.line - literal.numbers[0]
        return code.name(literal.path) != near.file, gap < 0, abs(gap)

    return sorted((literal for path in sorted(paths) for literal in _read(path)), key=distance)


@functools.cache
def _read(path: Path) -> tuple[Literal, ...]:
    try:
        if path.suffix in CUPY.included_suffixes:
            lines = path.read_text(errors="replace").split("\n")
            return (Literal(str(path), tuple(lines), tuple(range(1, len(lines) + 1))),)
        with tokenize.open(path) as file, warnings.catch_warnings(action="ignore"):
            source = file.read()
            tree = ast.parse(source)
    except (OSError, SyntaxError, ValueError):
        return ()
    physical = source.split("\n")
    return tuple(
        Literal(str(path), tuple(text.split("\n")), _numbers(node, text, physical))
        for node, text in _strings(tree)
        if text.strip()
    )


def _strings(node: ast.AST) -> Iterator[tuple[ast.expr, str]]:
    if isinstance(node, ast.JoinedStr):
        parts = (
            str(part.value) if isinstance(part, ast.Constant) else HOLE for part in node.values
        )
        yield node, "".join(parts)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node, node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)


def _numbers(node: ast.expr, text: str, physical: list[str]) -> tuple[int, ...]:
    lines, last = text.split("\n"), node.end_lineno or node.lineno
    spelling = "\n".join(physical[node.lineno - 1 : last])
    if len(lines) == last - node.lineno + 1 and "\\n" not in spelling:
        return tuple(range(node.lineno, last + 1))
    # Escapes or joined pieces: look for each line in turn, by its start up to any escape or field.
    numbers, cursor, search_from = [], node.lineno, node.lineno
    for line in lines:
        start = line.strip()
        for special in ("{}", '"', "'", "\\", "\t"):
            start = start.partition(special)[0]
        later = (n for n in (*range(search_from, last + 1), cursor) if start in physical[n - 1])
        if start and (found := next(later, None)):
            cursor, search_from = found, found + 1
        numbers.append(cursor)
    return tuple(numbers)
