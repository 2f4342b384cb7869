"""Mutations of Numba kernels, found in their syntax tree."""

import ast
import re
from collections.abc import Iterator

from warpgrade.authoring.mutation.edits import Edit, Operator, Source

Change = tuple[Operator, ast.expr | ast.stmt, str]

_COMPILED = re.compile(r"\b(jit|njit|vectorize|guvectorize|reduce)\b")
_BARRIER = re.compile(r"\b(syncthreads|syncwarp|sync)$")
_ATOMIC = re.compile(r"\batomic\.(\w+)$")
_POSITION = re.compile(r"\b(threadIdx|blockIdx)\.[xy]$")
_PER_AXIS = re.compile(r"(grid\(\d\)|\.shape)$")
_PLAIN = {
    "add": "{0} += {1}", "sub": "{0} -= {1}", "and_": "{0} &= {1}", "or_": "{0} |= {1}",
    "xor": "{0} ^= {1}", "exch": "{0} = {1}", "max": "{0} = max({0}, {1})",
    "min": "{0} = min({0}, {1})", "nanmax": "{0} = max({0}, {1})", "nanmin": "{0} = min({0}, {1})",
    "inc": "{0} = 0 if {0} >= {1} else {0} + 1",
}  # fmt: skip


def device_functions(tree: ast.Module) -> list[ast.FunctionDef]:
    """The functions that are compiled, through a decorator or a call like `cuda.jit(f)`."""
    passed = {
        ast.unparse(call.args[0])
        for call in ast.walk(tree)
        if isinstance(call, ast.Call) and call.args and _COMPILED.search(ast.unparse(call.func))
    }
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        and (
            node.name in passed
            or any(_COMPILED.search(ast.unparse(it)) for it in node.decorator_list)
        )
    ]


def edits_in(source: Source, function: ast.FunctionDef) -> Iterator[Edit]:
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    for find in (_barriers, _atomics, _guards, _axes, _indices):
        for operator, node, text in find(nodes):
            start, end = source.span(node)
            is_statement = isinstance(node, ast.stmt)
            yield Edit(operator, function.name, start, end, text, may_break_after=is_statement)


def _barriers(nodes: list[ast.AST]) -> Iterator[Change]:
    for node in nodes:
        if isinstance(node, ast.Expr) and _BARRIER.search(_callee(node.value)):
            yield "drop a barrier", node, "pass"


def _atomics(nodes: list[ast.AST]) -> Iterator[Change]:
    for node in nodes:
        if not isinstance(node, ast.Expr | ast.Assign) or not isinstance(node.value, ast.Call):
            continue
        atomic = _ATOMIC.search(_callee(node.value))
        if atomic and atomic[1] in _PLAIN and len(node.value.args) == 3:
            array, index, value = node.value.args
            element = ast.unparse(ast.Subscript(array, index))
            plain = _PLAIN[atomic[1]].format(element, ast.unparse(value))
            if isinstance(node, ast.Assign):
                plain = f"{ast.unparse(node.targets[0])} = {element}; {plain}"
            yield "make an atomic plain", node, plain


def _guards(nodes: list[ast.AST]) -> Iterator[Change]:
    """Drop each clause separately, since tests that catch one may miss another."""
    for node in nodes:
        if not isinstance(node, ast.If | ast.IfExp):
            continue
        if isinstance(node.test, ast.BoolOp):
            for clause in node.test.values:
                yield "drop a guard", clause, str(isinstance(node.test.op, ast.And))
        else:
            only = node.body[0] if isinstance(node, ast.If) else None
            leaves = isinstance(only, ast.Return | ast.Continue | ast.Break)
            yield "drop a guard", node.test, str(not leaves)


def _axes(nodes: list[ast.AST]) -> Iterator[Change]:
    attributes = {node: ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)}
    positions = {node: text for node, text in attributes.items() if _POSITION.search(text)}
    if {node.attr for node in positions} == {"x", "y"}:
        for position, text in positions.items():
            yield "swap axes", position, text[:-1] + {"x": "y", "y": "x"}[position.attr]
    pairs = list(_subscripts(nodes))
    for node in nodes:
        if isinstance(node, ast.Assign) and _PER_AXIS.search(ast.unparse(node.value)):
            pairs += [] if isinstance(node.value, ast.Tuple) else node.targets
    for pair in pairs:
        if isinstance(pair, ast.Tuple) and len(pair.elts) > 1:
            *outer, second_last, last = map(ast.unparse, pair.elts)
            swapped = ", ".join([*outer, last, second_last])
            sliced = any(isinstance(part, ast.Slice) for part in pair.elts)
            bare = sliced or pair.col_offset == pair.elts[0].col_offset
            if last != second_last:
                yield "swap axes", pair, swapped if bare else f"({swapped})"


def _indices(nodes: list[ast.AST]) -> Iterator[Change]:
    for subscript in _subscripts(nodes):
        for index in subscript.elts if isinstance(subscript, ast.Tuple) else [subscript]:
            if not isinstance(index, ast.Slice):
                shifted = ast.BinOp(index, ast.Add(), ast.Constant(1))
                yield "shift an index", index, ast.unparse(shifted)


def _subscripts(nodes: list[ast.AST]) -> Iterator[ast.expr]:
    """Every index expression: inside square brackets, or an atomic's second argument."""
    for node in nodes:
        if isinstance(node, ast.Subscript) and not ast.unparse(node.value).endswith("shape"):
            yield node.slice
        elif isinstance(node, ast.Call) and len(node.args) > 2:
            atomic = _ATOMIC.search(_callee(node))
            yield from [node.args[1]] if atomic and atomic[1] != "compare_and_swap" else []


def _callee(node: ast.expr) -> str:
    return ast.unparse(node.func) if isinstance(node, ast.Call) else ""
