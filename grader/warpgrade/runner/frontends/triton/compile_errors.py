"""Turns an error of Triton's compiler into a finding at the student's line."""

import re
from collections.abc import Iterator
from typing import Any

import triton

from warpgrade.findings import Place, finding_at
from warpgrade.runner.diagnosis import attach_finding
from warpgrade.runner.student import StudentCode

_CONSTANT = "Declare the size as a parameter of type tl.constexpr, such as BLOCK: tl.constexpr."
_HINTS = {
    "must be a power of 2": (
        "Round the block up with triton.next_power_of_2, and mask the elements beyond the data."
    ),
    r"must be of type tl\.constexpr|must have type `constexpr": _CONSTANT,
    "Cannot access global variable": "Pass it to the kernel as a tl.constexpr parameter.",
    "Block pointers have been removed": (
        "Work the offsets out with tl.arange and mask them, or use tl.make_tensor_descriptor."
    ),
    r"Loop-carried variable": "Give it its final shape and type before the loop, as with tl.zeros.",
    r"incompatible dimensions|Cannot broadcast|Cannot make_shape_compatible": (
        "Add axes with [:, None] and [None, :], so that pointers, mask and values have one shape."
    ),
    r"Boolean value of Tensor with more than one value": (
        "An `if` needs one value for the whole program. To choose for each element, use tl.where."
    ),
    r"Value argument cannot be block type": (
        "One pointer takes one value. Reduce the block first, as with tl.sum, or add offsets."
    ),
    r"Input shapes should have": "Use larger blocks, and mask the elements beyond the data.",
    r"Unsupported ptr type": "Add the offsets to a tensor argument, as in x_ptr + offsets.",
    r"unsupported tensor index": (
        "A block cannot be indexed or sliced. Load the elements that you need, or pick them with "
        "tl.where."
    ),
    r"Unsupported function referenced|Did you forget to add @triton\.jit": (
        "A kernel can call only triton.language and other functions that have @triton.jit."
    ),
    r"not supported in this architecture": "Kernels are compiled for an A100, which lacks it.",
}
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
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, reason)), "")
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
    known = (kernel, *triton.runtime.jit._triton_jit_function_registry.values())
    function = next((each for each in known if each and each.src == error.src), None)
    if function is None:
        return None
    return code.place(function.file_name, function.def_file_line_number + error.node.lineno - 1)
