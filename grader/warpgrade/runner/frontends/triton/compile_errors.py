"""Turns an error of Triton's compiler into a finding at the student's line."""

import re
from collections.abc import Iterator
from typing import Any

import triton

from warpgrade.findings import Place, finding_at
from warpgrade.runner.diagnosis import attach_finding
from warpgrade.runner.frontends.triton.hints import HINTS
from warpgrade.runner.student import StudentCode

_GLOBAL = re.compile(r"(Cannot access global variable \w+ from within @jit'ed function)\..*", re.S)
_WRAPPED = re.compile(r"""\w+(?:Error|Exception)\((["'])(.*)\1\)""", re.DOTALL)


def explain_compile_error(code: StudentCode, error: Exception, source: Any) -> None:
    kernel = getattr(source, "fn", None)
    place = kernel and code.place(kernel.file_name, kernel.def_file_line_number)
    chain = list(_causes(error))
    for cause in chain:
        place = _place_of(code, cause, kernel) or place
    reason = getattr(chain[-1], "error_message", None) or str(chain[-1]) or type(chain[-1]).__name__
    if wrapped := _WRAPPED.fullmatch(reason):
        reason = wrapped[2].replace("\\n", " ").replace("\\'", "'")
    reason = " ".join(_GLOBAL.sub(r"\1", reason).split()).rstrip(".")
    if isinstance(chain[-1], triton.compiler.errors.CompileTimeAssertionFailure):
        reason = f"tl.static_assert fails: {chain[-1].error_message or ''}".rstrip(": ")
    hint = next((hint for pattern, hint in HINTS.items() if re.search(pattern, reason)), "")
    message = f"Triton: {reason}. {hint}".strip()
    attach_finding(error, finding_at(place, "compile-error", message, kernel and kernel.__name__))


def _causes(error: BaseException | None) -> Iterator[Any]:
    while error:
        yield error
        error = error.__cause__


def _place_of(code: StudentCode, error: Any, kernel: Any) -> Place | None:
    """An error holds a function's text, and a node whose line counts from the `def`."""
    if not isinstance(error, triton.CompilationError) or not hasattr(error.node, "lineno"):
        return None
    known = (kernel, *reversed(triton.runtime.jit._triton_jit_function_registry.values()))
    function = next((each for each in known if each and each.src == error.src), None)
    if function is None:
        return None
    return code.place(function.file_name, function.def_file_line_number + error.node.lineno - 1)
