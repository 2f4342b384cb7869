"""Reduces an error of Numba's compiler to the student's line and a sentence or two."""

import re
import traceback
from typing import Any

from numba.cuda import dispatcher

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.runner.diagnosis import attach_finding, is_cuda_error
from warpgrade.runner.frontends.numba.explanations import explain
from warpgrade.runner.patching import wraps
from warpgrade.runner.student import StudentCode

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MENTION = re.compile(r'File "(.+?)", line (\d+)|(?: at|Raised from) (.+?) \((\d+)\)')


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
    return finding_at(place, "compile-error", explain(text, code.line(place)), function.__name__)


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
