"""Turns the log of a failed compile or link into one finding, at the student's line."""

import re
from pathlib import Path

from warpgrade.findings import Fault, Place, finding_at
from warpgrade.runner.cpp.keywords import keyword_as_name
from warpgrade.runner.frontends.availability import CompilerFailed
from warpgrade.runner.student import StudentCode
from warpgrade.text import shorten

_ERROR = re.compile(r"^(?:(.+?):(\d+):\d+: )?(?:fatal )?error: (.*)", re.MULTILINE)
_NOTE = re.compile(r"^(.+?):(\d+):\d+: note: (.*)", re.MULTILINE)
_INCLUDED_FROM = re.compile(r"^In file included from (.+?):(\d+):", re.MULTILINE)
_SYMBOL = re.compile(r"error: (undefined|duplicate) (?:hidden )?symbol: (.*)")
_REFERENCE = re.compile(r"^>>> (?:referenced by|defined at) (.+?):(\d+)(?: \((.+):\d+\))?$", re.M)
_MAX_REASON_CHARACTERS = 400

# By the start of the library's headers, and of its functions.
_LIBRARIES = {
    "cublas": "cuBLAS", "cudnn": "cuDNN", "cufft": "cuFFT", "cusparse": "cuSPARSE",
    "cusolver": "cuSOLVER", "curand": "cuRAND's host calls", "nccl": "NCCL", "npp": "NPP",
    "nvrtc": "NVRTC", "nvml": "NVML", "cutlass/": "CUTLASS", "cute/": "CuTe", "mpi.h": "MPI",
    "omp.h": "OpenMP", "omp_": "OpenMP", "opencv": "OpenCV", "GL/": "OpenGL",
    "torch/": "PyTorch's C++ library", "ATen/": "PyTorch's C++ library", "windows.h": "Windows",
}  # fmt: skip
_UNSUPPORTED = {
    r"kernel launch from __device__|reference to __global__ function '\w+' in __(device|global)": (
        "launching a kernel from a kernel (dynamic parallelism). Launch it from the host."
    ),
    r"template named 'texture'|identifier 'cudaBindTexture": (
        "texture references, which CUDA 12 has removed. Read from an ordinary device array."
    ),
}
_HINTS = {
    "undeclared identifier": "Declare it before this line, or check its spelling.",
    "expected ';'": "Look at the end of the statement before it too.",
    "file not found": "Check its name and that it is beside this file. `run` takes -I FOLDER.",
    "call to __host__ function from __(global|device)__|reference to __host__ function": (
        "A kernel can call only functions that are marked __device__."
    ),
    "call to __device__ function from __host__": "The host cannot call a __device__ function.",
    "not supported for __shared__": (
        "Shared memory starts unset: use a type with no initial values, and assign to it."
    ),
    "call to global function": "Launch it: kernel<<<blocks, threads>>>(arguments).",
    "reference to __host__ variable": "Pass it as an argument, or declare it __constant__.",
    "variable.length array|must have constant size|cannot have 'static' storage": (
        "In a kernel, an array's size must be a constant. For a size that the launch gives, use "
        "`extern __shared__`."
    ),
    "U\\+201[89CD]": "A word processor has curled the quotes: type plain ones.",
}


class UndefinedSymbol(Fault):
    """A link failed for want of a function that another source file may define."""


def first_error_is_in(log: str, file: Path) -> bool:
    error = _ERROR.search(log)
    return bool(error and error[1] == str(file))


def compile_error(log: str, code: StudentCode) -> Fault:
    if not (error := _ERROR.search(log)):
        return _toolchain_failed(log)
    reason = shorten(error[3].strip(), _MAX_REASON_CHARACTERS)
    notes = list(_NOTE.finditer(log, error.end()))
    own = code.place(error[1], int(error[2])) if error[1] else None
    mentions = (*notes, *reversed(list(_INCLUDED_FROM.finditer(log, 0, error.start()))))
    place = own or next(filter(None, (code.place(it[1], int(it[2])) for it in mentions)), None)
    missing = re.fullmatch(r"'(.*)' file not found", reason)
    if missing and (refusal := _refuse_library(missing[1], place)):
        return refusal
    for pattern, feature in _UNSUPPORTED.items():
        if re.search(pattern, reason):
            return Fault(finding_at(place, "unsupported", f"Warpgrade does not support {feature}"))
    if reason.startswith("no matching") and notes:
        reason += f": {shorten(notes[0][3], _MAX_REASON_CHARACTERS)}"
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, reason)), "")
    sentence = reason if reason.endswith("?") else f"{reason}."
    line = code.line(own)
    message = keyword_as_name(line, line) or f"CUDA C++: {sentence} {hint}".strip()
    finding = finding_at(place, "compile-error", message)
    return Fault(finding) if own and not missing else CompilerFailed(finding)


def link_error(log: str, code: StudentCode) -> Fault:
    if not (symbol := _SYMBOL.search(log)):
        return _toolchain_failed(log)
    name = shorten(symbol[2], _MAX_REASON_CHARACTERS).replace("__device_stub__", "")
    mentions = _REFERENCE.finditer(log, symbol.end())
    place = next(filter(None, (code.place(it[3] or it[1], int(it[2])) for it in mentions)), None)
    if symbol[1] == "duplicate":
        message = f"{name} is defined in more than one source file. Keep only one of them."
        return Fault(finding_at(place, "compile-error", message))
    if refusal := _refuse_library(name, place):
        return refusal
    message = (
        f"{name} is declared, but no source file defines it. Check that its definition has the "
        "same name and parameters. If it is in another file, give that file too."
    )
    return UndefinedSymbol(finding_at(place, "compile-error", message))


def cannot_start(error: OSError) -> Fault:
    return _toolchain_failed(f"it could not be run: {error}")


def _refuse_library(name: str, place: Place | None) -> Fault | None:
    for start, library in _LIBRARIES.items():
        if name.startswith(start):
            message = (
                f"Warpgrade does not support {library} ({name}). It has the C and C++ libraries, "
                "CUDA's runtime, Thrust, CUB and cuRAND's device functions."
            )
            return Fault(finding_at(place, "unsupported", message))
    return None


def _toolchain_failed(log: str) -> Fault:
    reason = shorten(log.strip().partition("\n")[0], _MAX_REASON_CHARACTERS)
    return CompilerFailed(finding_at(None, "compile-error", f"The C++ compiler failed: {reason}"))
