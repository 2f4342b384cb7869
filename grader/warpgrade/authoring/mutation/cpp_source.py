"""Mutations of CUDA C++ in a file or a Python string, found by patterns and matching brackets."""

import ast
import re
from collections.abc import Iterator

from warpgrade.authoring.mutation.edits import Edit, Operator, Source

Span = tuple[int, int]
Change = tuple[Operator, int, int, str]

_FUNCTION = re.compile(r"__(?:global|device)__[^;{]*?\b(?!__)(\w+)\s*\([^;{]*\{")
_NOT_CODE = re.compile(r"//[^\n]*|/\*.*?\*/|^[ \t]*#[^\n]*", re.DOTALL | re.MULTILINE)
_BARRIER = re.compile(r"(?:\b__sync(?:threads|warp)|\b\w+(?:\.|::)sync)\s*\([^;]*\)\s*;")
_ATOMIC = re.compile(r"\batomic(Add|Sub|Max|Min|And|Or|Xor|Exch)(?:_block)?\s*\(")
_POSITION = re.compile(r"\b(?:threadIdx|blockIdx)\.([xy])\b")
# A type and then a name, as in `float a[4], b[4]`, where the brackets hold no index.
_DECLARATION = re.compile(
    r"\s*(?!(?:else|return|do)\b)[\w:]+(?:<[^;]*>)?(?:\s*\([^()]*\)\s*\w+)?[\s*&]+[A-Za-z_][^=(]*$"
    r"|[^=]*__shared__[^=]*$"
)
_PLAIN = {
    "Add": "{0} += {1}", "Sub": "{0} -= {1}", "And": "{0} &= {1}", "Or": "{0} |= {1}",
    "Xor": "{0} ^= {1}", "Exch": "{0} = {1}", "Max": "{0} = max({0}, {1})",
    "Min": "{0} = min({0}, {1})",
}  # fmt: skip
_UNDONE = {"Add": "-", "Sub": "+"}
"""The operator that recovers the old value, which an atomic returns."""


def kernel_strings(source: Source, tree: ast.Module) -> list[Span]:
    parts = {
        id(it) for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for it in node.values
    }
    unused = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    spans = [
        source.span(node)
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant | ast.JoinedStr) and id(node) not in parts | unused
    ]
    return [(start, end) for start, end in spans if _FUNCTION.search(source.text, start, end)]


def edits_in(source: Source, span: Span) -> Iterator[Edit]:
    code = _NOT_CODE.sub(lambda it: re.sub(r"[^\n]", " ", it[0]), source.text[span[0] : span[1]])
    for function in _FUNCTION.finditer(code):
        opening = function.end() - 1
        body, offset = code[opening : _closing(code, opening)], span[0] + opening
        for find in (_barriers, _atomics, _guards, _axes, _indices):
            for operator, start, end, text in find(body):
                yield Edit(operator, function[1], offset + start, offset + end, text, "//")


def _barriers(code: str) -> Iterator[Change]:
    for barrier in _BARRIER.finditer(code):
        yield "drop a barrier", *barrier.span(), ";"


def _atomics(code: str) -> Iterator[Change]:
    for atomic in _ATOMIC.finditer(code):
        end = _closing(code, atomic.end() - 1)
        arguments = [code[a:b] for a, b in _split(code, atomic.end(), end, ",")]
        if len(arguments) != 2:
            continue
        plain = _PLAIN[atomic[1]].format(f"*({arguments[0]})", f"({arguments[1]})")
        if not re.search(r"([;{})]|\belse)\s*$", code[: atomic.start()]):
            if atomic[1] not in _UNDONE:
                continue
            plain = f"(({plain}) {_UNDONE[atomic[1]]} ({arguments[1]}))"
        yield "make an atomic plain", atomic.start(), end + 1, " ".join(plain.split())


def _guards(code: str) -> Iterator[Change]:
    for keyword in re.finditer(r"\bif\s*\(", code):
        end = _closing(code, keyword.end() - 1)
        leaves = re.match(r"[\s{]*(return|continue|break)\b", code[end + 1 :])
        yield from _clauses(code, keyword.end(), end, "false" if leaves else "true")
    for choice in re.finditer(r"(?<![=!<>])=(?!=)((?:[^;?=]|[=!<>]=)+)\?", code):
        if choice[1].count("(") == choice[1].count(")"):
            yield from _clauses(code, *choice.span(1), "true")


def _clauses(code: str, start: int, end: int, alone: str) -> Iterator[Change]:
    for separator, neutral in (("||", "false"), ("&&", "true"), (";", alone)):
        clauses = _split(code, start, end, separator)
        if len(clauses) > 1 or separator == ";":
            yield from (("drop a guard", *clause, neutral) for clause in clauses)
            return


def _axes(code: str) -> Iterator[Change]:
    positions = list(_POSITION.finditer(code))
    if {position[1] for position in positions} == {"x", "y"}:
        for position in positions:
            yield "swap axes", *position.span(1), {"x": "y", "y": "x"}[position[1]]
    subscripts = dict(_subscripts(code))
    for start, end in subscripts.items():
        if last := subscripts.get(end + 2):
            yield "swap axes", start, last, f"{code[end + 2 : last]}][{code[start:end]}"


def _indices(code: str) -> Iterator[Change]:
    for start, end in _subscripts(code):
        binds_loosely = re.search(r"[<>&|^?=]", code[start:end])
        index = f"({code[start:end]})" if binds_loosely else code[start:end]
        yield "shift an index", start, end, f"{index} + 1"


def _subscripts(code: str) -> Iterator[Span]:
    for bracket in re.finditer(r"(?<=[\w\])])\[", code):
        begins = max(code.rfind(mark, 0, bracket.start()) for mark in ";{}") + 1
        if not _DECLARATION.match(code[begins : bracket.start()]):
            yield bracket.end(), _closing(code, bracket.start())


def _closing(code: str, opening: int) -> int:
    """Where the bracket at `opening` is closed, or else the end."""
    depth = 0
    for place in range(opening, len(code)):
        depth += (code[place] in "([{") - (code[place] in ")]}")
        if depth == 0:
            return place
    return len(code)


def _split(code: str, start: int, end: int, separator: str) -> list[Span]:
    """Split a span at each `separator` that is outside brackets, and strip the parts."""
    parts, place = [], start
    while place < end:
        if code.startswith(separator, place):
            parts.append((start, place))
            start = place + len(separator)
        place = (_closing(code, place) if code[place] in "([{" else place) + 1
    return [
        (b - len(code[a:b].lstrip()), a + len(code[a:b].rstrip()))
        for a, b in (*parts, (start, end))
    ]
