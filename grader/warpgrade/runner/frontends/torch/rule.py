"""In grading, PyTorch's arithmetic ends the call, with a finding in the student's own spelling."""

import ast
import itertools
import linecache
import traceback
from typing import NoReturn

from warpgrade.findings import finding_at
from warpgrade.runner.frontends.torch import runtime

_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.LShift: "<<", ast.RShift: ">>", ast.USub: "-", ast.Invert: "~", ast.Eq: "==",
    ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip


def forbid(title: str) -> NoReturn:
    """`title` is PyTorch's name for the operator, such as "torch.mm" for `a @ b`."""
    gpu, spelling = runtime.gpu, _spelling()
    what = title if spelling in (None, title) else f"{spelling} ({title})"
    message = (
        f"Here PyTorch does some of the work, with {what}. Grading never runs PyTorch's "
        "arithmetic, so write that step as a kernel of your own. PyTorch may still allocate, view, "
        "fill and copy tensors for you, and you can check your answer against it under "
        "`warpgrade run`."
    )
    # Reported here, since the program may catch the exception.
    if all(finding.kind != "rule" for finding in gpu.findings):
        note = "a library routine is called here"
        gpu.report(finding_at(gpu.code.running(), "rule", message, note=note))
    raise RuntimeError(message)


def _spelling() -> str | None:
    match _running_code():
        case ast.AugAssign(op=op):
            return f"the {_OPERATORS[type(op)]}= operator"
        case ast.Expr(ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.Compare(ops=[op])):
            return f"the {_OPERATORS[type(op)]} operator" if type(op) in _OPERATORS else None
        case ast.Expr(ast.Subscript()):
            return "indexing by a tensor or a list"
        case ast.Expr(ast.Call(func=ast.Attribute(attr=method) as function)):
            path = ast.unparse(function)
            is_function = path.startswith(("torch.", "F.")) and "(" not in path
            return path if is_function else f".{method}()"
    return None


def _running_code() -> ast.stmt | None:
    """The part of the student's line that is being evaluated."""
    frames = (frame for frame, _ in traceback.walk_stack(None))
    frame = next((it for it in frames if runtime.gpu.code.name(it.f_code.co_filename)), None)
    if frame is None:
        return None
    positions = itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)
    first, last, start, end = next(positions)
    if first is None or last is None:
        return None
    linecache.checkcache(frame.f_code.co_filename)
    lines = [it.encode() for it in linecache.getlines(frame.f_code.co_filename)[first - 1 : last]]
    try:
        lines[-1] = lines[-1][:end]
        text = b"".join(lines)[start:].decode()
        return ast.parse(text if first == last else f"({text})").body[0]
    except (IndexError, SyntaxError, ValueError):
        return None
