"""Arithmetic on sizes, such as `(n + 255) // 256`, read without `eval`."""

import ast
import operator
import unicodedata
import warnings
from collections.abc import Mapping

MAX_CHARACTERS = 200

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


def canonical(name: str) -> str:
    """Normalise a name's Unicode as Python does for identifiers."""
    return unicodedata.normalize("NFKC", name)


def names_in(extent: str) -> list[str]:
    """The names of the sizes in `extent`, left to right. Raises `ValueError` if it is malformed."""
    names = []
    for node in ast.walk(parse(extent)):
        if isinstance(node, ast.Name):
            names.append(node)
        elif isinstance(node, ast.Constant):
            if type(node.value) is not int:
                raise ValueError(extent)
        elif not isinstance(node, (ast.BinOp, ast.Load, *_OPERATORS)):
            raise ValueError(extent)
    return [name.id for name in sorted(names, key=lambda name: (name.lineno, name.col_offset))]


def evaluate(extent: str, sizes: Mapping[str, int]) -> int:
    """Compute an extent. Raises `KeyError` with the name of an unknown size."""
    return _value(parse(extent), sizes)


def solve(extent: str, length: int, sizes: Mapping[str, int]) -> dict[str, int]:
    """The one unknown size in `extent`, if `length` settles it, as it does in `rows + 1`."""
    unknown = set(names_in(extent)) - sizes.keys()
    if len(unknown) != 1 or "//" in extent:  # Rounding gives several sizes one length.
        return {}
    (name,) = unknown
    start, following = (evaluate(extent, {**sizes, name: size}) for size in (0, 1))
    size = (length - start) // ((following - start) or 1)
    fits = size >= 0 and following != start and evaluate(extent, {**sizes, name: size}) == length
    return {name: size} if fits else {}


def parse(extent: str) -> ast.expr:
    if len(extent) > MAX_CHARACTERS:
        raise ValueError(extent)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(extent.strip(), mode="eval").body
    except SyntaxError as error:
        raise ValueError(extent) from error


def _value(node: ast.expr, sizes: Mapping[str, int]) -> int:
    if isinstance(node, ast.BinOp):
        return int(_OPERATORS[type(node.op)](_value(node.left, sizes), _value(node.right, sizes)))
    return sizes[node.id] if isinstance(node, ast.Name) else int(ast.literal_eval(node))
