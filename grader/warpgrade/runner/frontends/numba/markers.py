"""Marks each indexing in a student's kernel with the array's name, the index and the extent.

A marker is a PTX comment in side-effecting inline assembly. It also stops the optimiser from
moving or dropping the accesses around it, which would hide the student's fault.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba.cuda import cgutils, lowering, types
from numba.cuda.np import arrayobj

from warpgrade.runner.patching import wraps
from warpgrade.runner.student import StudentCode

_MARKER = re.compile(r'^.*asm sideeffect "// @index .*\n', re.MULTILINE)
_INDEX = ir.IntType(64)
_UNKNOWN = "?"
_LOOK_BACK = 12
"""Definitions followed in search of a name."""


def strip_markers(text: str) -> str:
    return _MARKER.sub("", text)


def install(code: StudentCode) -> None:
    # Lowering one function may compile another. Numba's compiler lock keeps other threads out.
    statements: list[tuple[Any, Any]] = []

    def mark(builder: Any, axes: Sequence[tuple[Any, Any]]) -> None:
        if axes and statements:
            function, statement = statements[-1]
            if code.name(statement.loc.filename):
                _emit(builder, _array_name(function, statement), axes)

    @wraps(lowering.Lower, "lower_inst")
    def lower_statement(original: Any, lower: Any, statement: Any) -> Any:
        statements.append((lower.func_ir, statement))
        try:
            return original(lower, statement)
        finally:
            statements.pop()

    @wraps(arrayobj, "basic_indexing")
    def subscript(
        original: Any, context: Any, builder: Any, kind: Any, array: Any, *index: Any, **rest: Any
    ) -> Any:
        result = original(context, builder, kind, array, *index, **rest)
        extents = cgutils.unpack_tuple(builder, array.shape, kind.ndim)
        mark(builder, list(_integer_axes(context, builder, extents, *index[:2])))
        return result

    @wraps(cgutils, "get_item_pointer")
    def element(
        original: Any, context: Any, builder: Any, kind: Any, array: Any, indices: Any, **rest: Any
    ) -> Any:
        # Only atomics and cache hints leave the wrapping of negative indices to this function.
        if rest.get("wraparound"):
            extents = cgutils.unpack_tuple(builder, array.shape, kind.ndim)
            mark(builder, list(_integer_axes(context, builder, extents, None, indices)))
        return original(context, builder, kind, array, indices, **rest)


def _integer_axes(
    context: Any, builder: Any, extents: Sequence[Any], kinds: Any, indices: Sequence[Any]
) -> Iterator[tuple[Any, Any]]:
    """Each integer index, wrapped if it is negative, with the extent of its axis."""
    kinds = kinds or [types.intp] * len(indices)
    explicit = sum(isinstance(kind, types.Integer | types.SliceType) for kind in kinds)
    axis = 0
    for kind, index in zip(kinds, indices, strict=True):
        if isinstance(kind, types.Integer):
            extent = extents[axis]
            yield arrayobj.fix_integer_index(context, builder, kind, index, extent), extent
        if kind is types.ellipsis:
            axis += len(extents) - explicit
        elif isinstance(kind, types.Integer | types.SliceType):
            axis += 1


def _emit(builder: Any, name: str, axes: Sequence[tuple[Any, Any]]) -> None:
    operands = [value for axis in axes for value in axis]
    places = " ".join(f"${number}" for number in range(len(operands)))
    builder.asm(
        ir.FunctionType(ir.VoidType(), [_INDEX] * len(operands)),
        f"// @index {name if name.isascii() else _UNKNOWN} {places}",
        "nl," * len(operands) + "~{memory}",
        operands,
        side_effect=True,
    )


def _array_name(function: Any, statement: Any) -> str:
    """Of the array that a load, a store or an atomic indexes."""
    if hasattr(statement, "index"):
        return _name(function, statement.target)
    expression = getattr(statement, "value", None)
    operation = getattr(expression, "op", None)
    if operation in ("getitem", "static_getitem"):
        return _name(function, statement.value.value)
    if operation == "call" and statement.value.args:
        return _name(function, statement.value.args[0])
    return _UNKNOWN


def _name(function: Any, value: Any) -> str:
    """Follows temporaries back to a name. Classes go by name, as Numba has two of each."""
    suffix = ""
    for _ in range(_LOOK_BACK):
        kind = type(value).__name__
        if kind in ("Var", "Global", "FreeVar"):
            name = value.name.partition(".")[0]
            if name.isidentifier():
                return str(name) + suffix
            definitions = function._definitions.get(value.name, ())
            value = definitions[0] if len(definitions) == 1 else None
        elif kind == "Expr" and value.op in ("getitem", "static_getitem"):
            value, suffix = value.value, f"[...]{suffix}"
        elif kind == "Expr" and value.op == "getattr":
            value, suffix = value.value, f".{value.attr}{suffix}"
    return _UNKNOWN
