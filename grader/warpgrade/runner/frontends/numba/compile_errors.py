"""Reduces an error of Numba's compiler to the student's line and a sentence or two."""

import re
import traceback
from typing import Any

from numba.cuda import dispatcher

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.runner.diagnosis import attach_finding, is_cuda_error
from warpgrade.runner.patching import wraps
from warpgrade.runner.student import StudentCode

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MENTION = re.compile(r'File "(.+?)", line (\d+)|(?: at|Raised from) (.+?) \((\d+)\)')

_NO_ALLOCATION = (
    "A kernel cannot make a new array or list, as this line does. Work on one element at a time, "
    "or use cuda.local.array(size, dtype) with a constant size."
)
_EXPLANATIONS = (
    (
        r"NameError: name '(\w+)' is not defined",
        "The name {0} is not defined. Check its spelling, or pass it to the kernel as an argument.",
    ),
    (
        r"Untyped global name '(\w+)'.*<class 'function'>",
        "{0} is an ordinary Python function, which a kernel cannot call. "
        "Put @cuda.jit(device=True) above it.",
    ),
    (
        r"Untyped global name '(\w+)'",
        "A kernel cannot use {0}. It can use numbers, tuples, arrays, device functions and math.",
    ),
    (r"NRT required|NRT.*not enabled|Only accept returning of array", _NO_ALLOCATION),
    (
        r"(?:NumPy function 'numpy\.|<(?:built-in )?function )"
        r"(?:array|asarray|zeros|ones|empty|full|arange)(?:_like)?\b",
        _NO_ALLOCATION,
    ),
    (
        r"unsupported NumPy function 'numpy\.([\w.]+)'",
        "A kernel cannot call np.{0}. Write it as a loop over elements, with functions from math.",
    ),
    (
        r"No conversion from .* to none",
        "A kernel cannot return a value. Write the result into an array that is passed to it.",
    ),
    (
        r"<function (shared|local)\.array",
        "cuda.{0}.array needs a dtype, and a shape that is known when the kernel is compiled: "
        "a literal or a global constant, not an argument or cuda.blockDim. Arithmetic such as "
        "TILE + 1 must be done outside the kernel, in a global constant of its own.",
    ),
    (
        r"[gs]etitem\(.*?array\([^)]*\), (?:\w*Tuple\([^)]*)?(float\d+)",
        "An index must be an integer, and this one is a {0}. Divide with // rather than /.",
    ),
    (
        r"cannot index .*?array\(\w+, (\d+)d, \w\) with (\d+) indices",
        "The array has {0} dimension(s), but is given {1} indices.",
    ),
    (r"[gs]etitem\(((?:u?int|float)\d+),", "This indexes a single {0}, which is not an array."),
    (
        r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'",
        "{1} has nothing called {0} that a kernel can use. Check the spelling and the capitals.",
    ),
    (
        r"module '([\w.]+)' has no attribute '(\w+)'",
        "{0} has nothing called {1}. Check the spelling and the capitals.",
    ),
    (
        r"is required for linear algebra",
        "A kernel cannot call np.dot, @ or np.linalg. Write it as a loop over elements.",
    ),
    (
        r"Unknown attribute '(\w+)' of type (.+)",
        "A value of type {1} has no attribute {0} that a kernel can use.",
    ),
    (
        r"Cannot unify (.+?) and (.+?) for '(\w+)",
        "{2} is given both {0} and {1}, but in a kernel a variable has one type.",
    ),
    (
        r"failed to unpack (u?int\d+)",
        "One number cannot be unpacked into several. cuda.grid(n) gives n values.",
    ),
    (
        r"No implementation of function .*? found for signature:\s+>>> (.+)",
        "A kernel has no operation {0}. Check the type of each operand.",
    ),
)
_PREAMBLE = re.compile(r"Failed in .* pipeline|Internal error at|During:|^File \"|^\W*$")


def explain_compile_errors(code: StudentCode) -> None:
    # For each compilation under way, the failure of a student's function that it tried to call.
    causes: list[Finding | None] = []

    def compile_or_explain(original: Any, compiler: Any, *arguments: Any, **options: Any) -> Any:
        causes.append(None)
        try:
            compiled = original(compiler, *arguments, **options)
        except Exception as error:
            # Compiling a kernel also loads it, and the device explains its own errors.
            if not isinstance(error, MemoryError) and not is_cuda_error(error):
                finding = causes[-1] or _diagnose(code, error, compiler.py_func)
                attach_finding(error, finding)
                if finding.file and len(causes) > 1:
                    causes[-2] = finding
            raise
        finally:
            causes.pop()
        # Numba tries a function with literal types and then with plain ones.
        if causes and causes[-1] and causes[-1].kernel == compiler.py_func.__name__:
            causes[-1] = None
        return compiled

    wraps(dispatcher.CUDADispatcher, "compile")(compile_or_explain)
    wraps(dispatcher.CUDADispatcher, "compile_device")(compile_or_explain)


def _diagnose(code: StudentCode, error: Exception, function: Any) -> Finding:
    text, source = _COLOUR.sub("", str(error)), function.__code__
    place = (
        # Numba rewords some errors, and then only the first wording has the line.
        _place_in_message(code, text + _COLOUR.sub("", str(getattr(error, "msg", ""))))
        or _place_in_traceback(code, error)
        or code.place(source.co_filename, source.co_firstlineno)
    )
    return finding_at(place, "compile-error", _summarise(text), function.__name__)


def _place_in_message(code: StudentCode, text: str) -> Place | None:
    """The first student's line in the message. Numba names the innermost function first."""
    for match in _MENTION.finditer(text):
        if place := code.place(match[1] or match[3], int(match[2] or match[4])):
            return place
    return None


def _place_in_traceback(code: StudentCode, error: Exception) -> Place | None:
    """The line that was being compiled, from the error or the compiler objects in its traceback."""
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    for owner in (error, *reversed(owners)):
        source: Any = getattr(owner, "__dict__", {}).get("loc")
        if hasattr(source, "filename") and (place := code.place(source.filename, source.line)):
            return place
    return None


def _summarise(text: str) -> str:
    """Explain the compiler's message, which can run to pages, in plain words."""
    for pattern, explanation in _EXPLANATIONS:
        if match := re.search(pattern, text):
            return explanation.format(*match.groups())
    first_line = next((line for line in text.splitlines() if not _PREAMBLE.search(line)), "")
    return f"Numba cannot compile this for the GPU: {first_line.strip() or 'it gives no reason'}"
