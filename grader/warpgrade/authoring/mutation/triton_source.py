"""Mutations of Triton's kernels, found in their syntax tree."""

import ast
import re
from collections.abc import Iterable, Iterator

from warpgrade.authoring.mutation.edits import Edit, Operator, Source

Change = tuple[Operator, ast.expr, str]

_ACCESS = r"load|store|atomic_\w+"
_PLAIN = {
    "add": "{old} + {new}", "and": "{old} & {new}", "or": "{old} | {new}", "xor": "{old} ^ {new}",
    "max": "{tl}maximum({old}, {new})", "min": "{tl}minimum({old}, {new})", "xchg": "{new}",
}  # fmt: skip


def edits_in(source: Source, function: ast.FunctionDef) -> Iterator[Edit]:
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    for find in (_barriers, _atomics, _masks, _others, _axes, _offsets):
        for operator, node, text in find(nodes):
            yield Edit(operator, function.name, *source.span(node), text, may_break_after=False)


def _barriers(nodes: list[ast.AST]) -> Iterator[Change]:
    for call in _calls(nodes, "debug_barrier"):
        yield "drop a barrier", call, "pass"


def _atomics(nodes: list[ast.AST]) -> Iterator[Change]:
    """Only those whose result is unused, since a store has none."""
    statements = [node.value for node in nodes if isinstance(node, ast.Expr)]
    for call in _calls(statements, f"atomic_({'|'.join(_PLAIN)})"):
        pointer, value = _argument(call, 0, "pointer"), _argument(call, 1, "val")
        if not (pointer and value):
            continue
        tl, _, operation = ast.unparse(call.func).rpartition("atomic_")
        at, mask = ast.unparse(pointer), _mask(call)
        masked = f", mask={ast.unparse(mask)}" if mask else ""
        old, new = f"{tl}load({at}{masked})", f"({ast.unparse(value)})"
        plain = _PLAIN[operation].format(tl=tl, old=old, new=new)
        yield "make an atomic plain", call, f"{tl}store({at}, {plain}{masked})"


def _masks(nodes: list[ast.AST]) -> Iterator[Change]:
    """Drop each mask, and each of its clauses, since tests that catch one may miss another."""
    for call in _calls(nodes, _ACCESS):
        if not (mask := _mask(call)):
            continue
        yield "drop a guard", call, _without(call, mask, _other(call))
        for both in _conjunctions(mask, nodes):
            for kept in (both.left, both.right):
                yield "drop a guard", both, f"({ast.unparse(kept)})"


def _conjunctions(mask: ast.expr, nodes: list[ast.AST]) -> Iterator[ast.BinOp]:
    """Each `a & b` in a mask, or in the value of a variable that it names."""
    names = {node.id for node in ast.walk(mask) if isinstance(node, ast.Name)}
    values = (
        node.value
        for node in nodes
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in names
    )
    for expression in (mask, *values):
        for node in ast.walk(expression):
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd):
                yield node


def _others(nodes: list[ast.AST]) -> Iterator[Change]:
    """A load with no `other` gives 0 in practice, so no test could catch the loss of a 0."""
    for call in _calls(nodes, "load"):
        other = _other(call)
        if other and not (isinstance(other, ast.Constant) and other.value == 0):
            yield "drop a load's other", call, _without(call, other)


def _axes(nodes: list[ast.AST]) -> Iterator[Change]:
    axes = [axis for call in _calls(nodes, "program_id") if (axis := _argument(call, 0, "axis"))]
    swapped = {"0": "1", "1": "0"}
    if swapped.keys() <= set(map(ast.unparse, axes)):
        for axis in axes:
            if text := swapped.get(ast.unparse(axis)):
                yield "swap axes", axis, text


def _offsets(nodes: list[ast.AST]) -> Iterator[Change]:
    for call in _calls(nodes, _ACCESS):
        if pointer := _argument(call, 0, "pointer"):
            shifted = ast.BinOp(pointer, ast.Add(), ast.Constant(1))
            yield "shift an index", pointer, ast.unparse(shifted)


def _calls(nodes: Iterable[ast.AST], name: str) -> Iterator[ast.Call]:
    for node in nodes:
        if isinstance(node, ast.Call) and re.fullmatch(name, _name(node)):
            yield node


def _name(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _argument(call: ast.Call, position: int, name: str) -> ast.expr | None:
    named = (keyword.value for keyword in call.keywords if keyword.arg == name)
    return call.args[position] if position < len(call.args) else next(named, None)


def _mask(call: ast.Call) -> ast.expr | None:
    if _name(call) == "atomic_cas":
        return None
    return _argument(call, 1 if _name(call) == "load" else 2, "mask")


def _other(call: ast.Call) -> ast.expr | None:
    return _argument(call, 2, "other") if _name(call) == "load" else None


def _without(call: ast.Call, *dropped: ast.expr | None) -> str:
    arguments = [argument for argument in call.args if argument not in dropped]
    keywords = [keyword for keyword in call.keywords if keyword.value not in dropped]
    return ast.unparse(ast.Call(call.func, arguments, keywords))
