"""A share of the speed points as a formula, such as `min(1, 1.2 / ratio)`, read without `eval`."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from warpgrade.exercise.extents import parse

VARIABLE = "ratio"
LEAST_RATIO, MOST_RATIO = 0.001, 1e6
"""A ratio is held within these, and a spec's formula is tried all the way between them."""

_FUNCTIONS: dict[str, Callable[..., float]] = {
    "min": min, "max": max, "log": math.log, "log2": math.log2, "log10": math.log10,
    "sqrt": math.sqrt,
}  # fmt: skip
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.Pow: math.pow, ast.USub: operator.neg,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_NODES = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call, ast.Load, *_OPERATORS)


def require_well_formed(formula: str) -> None:
    """Raises `ValueError`."""
    for node in ast.walk(parse(formula)):
        if isinstance(node, ast.Name):
            is_allowed = node.id == VARIABLE or node.id in _FUNCTIONS
        elif isinstance(node, ast.Constant):
            is_allowed = type(node.value) in (int, float)
        else:
            is_allowed = isinstance(node, _NODES)
        if not is_allowed:
            raise ValueError(formula)


def share_at(formula: str, ratio: float) -> float:
    """The formula's value, held between 0 and 1. Raises `ValueError` if it has none."""
    try:
        share = _value(parse(formula), min(max(ratio, LEAST_RATIO), MOST_RATIO))
    except (ArithmeticError, TypeError, KeyError) as error:
        raise ValueError(formula) from error
    if math.isnan(share):
        raise ValueError(formula)
    return min(max(share, 0.0), 1.0)


def _value(node: ast.expr, ratio: float) -> float:
    match node:
        case ast.BinOp(left, sign, right):
            return float(_OPERATORS[type(sign)](_value(left, ratio), _value(right, ratio)))
        case ast.UnaryOp(sign, operand):
            return float(_OPERATORS[type(sign)](_value(operand, ratio)))
        case ast.Compare(left, signs, others):
            values = [_value(each, ratio) for each in (left, *others)]
            pairs = zip(signs, values, values[1:], strict=False)
            return float(all(_OPERATORS[type(sign)](a, b) for sign, a, b in pairs))
        case ast.IfExp(condition, chosen, otherwise):
            return _value(chosen if _value(condition, ratio) else otherwise, ratio)
        case ast.Call(ast.Name(name), arguments):
            return float(_FUNCTIONS[name](*(_value(each, ratio) for each in arguments)))
        case ast.Name(name):
            return {VARIABLE: ratio}[name]
    return float(ast.literal_eval(node))
