"""Turns the exception that ended a student's code into one finding."""

import dataclasses
import traceback

from warpgrade.findings import Finding, finding_at
from warpgrade.runner.blame import explanation, is_cuda_error
from warpgrade.runner.driver import Forwarder
from warpgrade.text import shorten

MAX_MESSAGE_CHARACTERS = 1500

_REWORDED = {
    "launch configuration was not specified": (
        "A kernel is launched with its grid and block in square brackets: "
        "kernel[blocks, threads](arguments)."
    ),
    "must be a sequence of integers": (
        "The numbers of blocks and threads must be integers. Divide with // rather than /."
    ),
}


def diagnose(error: BaseException, gpu: Forwarder) -> Finding:
    """The cause, as far as the host knows it. The device may know of an earlier one."""
    place = gpu.code.innermost(error.__traceback__)
    if finding := explanation(error):
        if finding.file is None and place:
            finding = dataclasses.replace(finding, file=place.file, line=place.line)
    elif isinstance(error, SyntaxError) and error.filename and gpu.code.name(error.filename):
        place = gpu.code.place(error.filename, error.lineno or 1)
        finding = finding_at(place, "compile-error", _describe_syntax(error))
    elif _may_come_of_data(error) and (race := gpu.order.undelivered()):
        finding = race
        if place:
            note = f"the program failed here, with {type(error).__name__}"
            finding = dataclasses.replace(
                race, other_file=place.file, other_line=place.line, other_note=note
            )
    else:
        finding = finding_at(place, "exception", _describe(error, gpu))
    return dataclasses.replace(finding, message=shorten(finding.message, MAX_MESSAGE_CHARACTERS))


def _may_come_of_data(error: BaseException) -> bool:
    slips = (NameError, AttributeError, TypeError, ImportError, MemoryError)
    return not isinstance(error, slips) and not is_cuda_error(error)


def _describe_syntax(error: SyntaxError) -> str:
    message = f"Python cannot read this line: {error.msg}."
    if "U+201" in error.msg:
        return f"{message} A word processor has curled the quotes: type plain ones."
    if "U+00A0" in error.msg:
        return f"{message} It is a no-break space, often copied from a web page: type a plain one."
    return message


def _describe(error: BaseException, gpu: Forwarder) -> str:
    error = gpu.breakdown or error
    name = type(error).__name__
    if gpu.failed_call and is_cuda_error(error):
        return f"{gpu.failed_call.error.code}: {gpu.failed_call.error}"
    if isinstance(error, SystemExit):
        how = "status" if isinstance(error.code, int) else "the message:"
        return f"The program exited with {how} {error.code}"
    if isinstance(error, ModuleNotFoundError) and error.name:
        return (
            f"The module {error.name} is not available. NumPy, Numba, CuPy, the standard library "
            "and your own files are."
        )
    # Unlike `str`, this survives an exception whose own `__str__` fails.
    text = "".join(traceback.format_exception_only(error)).strip()
    text = name + "".join(text.partition(":")[1:])
    if isinstance(error, MemoryError):
        return f"The program ran out of memory ({text})."
    return next((words for sign, words in _REWORDED.items() if sign in text), text)
