"""Turns the exception that ended a student's code into one finding.

A hook that knows the cause of an exception attaches its own finding to it.
"""

import dataclasses
import traceback

from warpgrade.findings import Fault, Finding, finding_at
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.rewording import reworded
from warpgrade.text import shorten

_FINDING_ATTRIBUTE = "_warpgrade_finding"
_CUDA_ERRORS = ("CudaAPIError", "CUDAError", "CUDADriverError", "CUDARuntimeError")

MAX_MESSAGE_CHARACTERS = 1500


def attach_finding(error: BaseException, finding: Finding) -> None:
    """Attach the finding that explains `error`. It is reported only if `error` is not caught."""
    setattr(error, _FINDING_ATTRIBUTE, finding)


def attached_finding(error: BaseException) -> Finding | None:
    finding = getattr(error, "finding" if isinstance(error, Fault) else _FINDING_ATTRIBUTE, None)
    return finding if isinstance(finding, Finding) else None


def is_cuda_error(error: BaseException) -> bool:
    """Whether Numba, CuPy or `cuda.core` raised `error` for a failed CUDA call."""
    return any(kind.__name__ in _CUDA_ERRORS for kind in type(error).__mro__)


def diagnose(error: BaseException, gpu: Forwarder) -> Finding:
    """Explain `error` from what the host knows. The device may know of an earlier cause."""
    place = gpu.code.innermost(error.__traceback__)
    if finding := attached_finding(error):
        if finding.file is None and place:
            finding = dataclasses.replace(finding, file=place.file, line=place.line)
    elif isinstance(error, SyntaxError) and error.filename and gpu.code.name(error.filename):
        place = gpu.code.place(error.filename, error.lineno or 1)
        finding = finding_at(place, "compile-error", _describe_syntax(error))
    elif _may_be_due_to_stale_data(error) and (race := gpu.order.unawaited_download()):
        finding = race
        if place:
            note = f"the program failed here, with {type(error).__name__}"
            finding = dataclasses.replace(
                race, other_file=place.file, other_line=place.line, other_note=note
            )
    else:
        finding = finding_at(place, "exception", _describe(error, gpu))
    return dataclasses.replace(finding, message=shorten(finding.message, MAX_MESSAGE_CHARACTERS))


def _may_be_due_to_stale_data(error: BaseException) -> bool:
    code_errors = (NameError, AttributeError, TypeError, ImportError, MemoryError)
    return not isinstance(error, code_errors) and not is_cuda_error(error)


def _describe_syntax(error: SyntaxError) -> str:
    message = f"Python cannot read this line: {error.msg}."
    if "U+201" in error.msg:
        return f"{message} A word processor has curled the quotes: type plain ones."
    if "U+00A0" in error.msg:
        return f"{message} It is a no-break space, often copied from a web page: type a plain one."
    return message


def _describe(error: BaseException, gpu: Forwarder) -> str:
    error = gpu.fatal_error or error
    name = type(error).__name__
    if gpu.last_error and is_cuda_error(error):
        return f"{gpu.last_error.code}: {gpu.last_error}"
    if isinstance(error, SystemExit):
        how = "status" if isinstance(error.code, int) else "the message:"
        return f"The program exited with {how} {error.code}"
    if isinstance(error, ModuleNotFoundError) and error.name:
        return (
            f"The module {error.name} is not available. NumPy, Numba, CuPy, Triton, PyTorch, the "
            "standard library and your own files are."
        )
    # Unlike `str`, this survives an exception whose own `__str__` fails.
    text = "".join(traceback.format_exception_only(error)).strip()
    text = name + "".join(text.partition(":")[1:])
    if isinstance(error, MemoryError):
        return f"The program ran out of memory ({text})."
    return reworded(text)
