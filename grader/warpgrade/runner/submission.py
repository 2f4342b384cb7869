"""Answers the judge: loads a submission, calls its `solve`, and captures what it prints."""

import builtins
import contextlib
import gc
import io
import json
import math
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np

from warpgrade.findings import Finding, finding_at
from warpgrade.languages import LANGUAGES
from warpgrade.protocol.runner import Call, DeviceArray, HostArray, Load, Outcome, Scalar
from warpgrade.runner.diagnosis import attach_finding, diagnose
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.frontends import Program, frontend
from warpgrade.runner.frontends.availability import failed_import

_NO_INPUT = "Nobody is there to answer input() in grading. All data comes as arguments of solve."
_NO_EXIT = (
    "The program exits here, so it cannot be graded. Return from solve, and put code that only you "
    'run under `if __name__ == "__main__":`.'
)

MAX_KEPT_CHARACTERS = 8_000
MAX_PRINTED_CHARACTERS = 4_000_000


class Submission:
    def __init__(self, gpu: Forwarder, language: str) -> None:
        self._gpu = gpu
        self._language = language
        self._output = CapturedOutput()
        self._program: Program | None = None
        self._returned: Any = None
        """What `solve` returned, kept alive so that the judge can read it from the device."""
        self._failed_import: str | None = None

    def load(self, request: Load) -> Outcome:
        self._gpu.importing = True
        with self._running_student_code() as findings:
            self._program = frontend(self._language).load(request, self._gpu.code)
        self._gpu.importing = False
        return Outcome(tuple(findings), self._output.take(), failed_import=self._failed_import)

    def call(self, request: Call) -> Outcome:
        assert self._program, "the judge calls only what has loaded"
        gpu, language = self._gpu, self._program.language
        values: list[Any] = []
        returned = self._returned = None
        with self._running_student_code() as findings:
            gpu.select_first_device()
            values += (_to_argument(each, language, gpu) for each in request.arguments)
            self._returned = self._program.entry_point(*values)
            gpu.synchronize()
            returned = _to_message(self._returned)
        host_arrays = []
        for argument, value in zip(request.arguments, values, strict=False):
            if isinstance(argument, HostArray):
                host_arrays.append(_to_host_array(value, argument.pinned))
                gpu.pinned_memory.discard(value.ctypes.data)
            elif isinstance(argument, DeviceArray):
                gpu.device_memory.discard(argument.address)
        printed, after_call = self._output.take(), tuple(host_arrays)
        return Outcome(tuple(findings), printed, returned, after_call, self._failed_import)

    @contextlib.contextmanager
    def _running_student_code(self) -> Iterator[list[Finding]]:
        """Capture output and errors. On exit, the yielded list holds the findings.

        If the driver reported findings, the exception is left out, since it is only their symptom.
        """
        gpu = self._gpu
        sys.stdout = sys.stderr = self._output
        sys.stdin = io.StringIO()
        builtins.input = _refuse_input
        findings: list[Finding] = []
        failure = self._failed_import = None
        try:
            yield findings
        except BaseException as error:
            if isinstance(error, SystemExit):
                attach_finding(error, finding_at(None, "exception", _NO_EXIT))
            failure, self._failed_import = diagnose(error, gpu), failed_import(error)
        try:
            gpu.synchronize()
            gc.collect()
            for language in LANGUAGES.values():
                if language.hooked_module in sys.modules:
                    frontend(language.name).finish_call()
        except Exception as error:
            failure = failure or diagnose(error, gpu)
        findings += dict.fromkeys(gpu.findings) or filter(None, [failure])
        gpu.findings.clear()


def _refuse_input(prompt: object = "", /) -> NoReturn:
    error = EOFError(_NO_INPUT)
    attach_finding(error, finding_at(None, "exception", _NO_INPUT))
    raise error


def _to_argument(argument: DeviceArray | HostArray | Scalar, language: str, gpu: Forwarder) -> Any:
    if isinstance(argument, Scalar):
        value = json.loads(argument.json)
        return np.dtype(argument.dtype).type(value) if argument.dtype else value
    dtype = np.dtype(argument.dtype)
    if isinstance(argument, HostArray):
        array = np.frombuffer(argument.data, dtype).reshape(argument.shape).copy()
        if argument.pinned:
            gpu.pinned_memory.add(array.ctypes.data, array.nbytes)
        return array
    gpu.device_memory.add(argument.address, dtype.itemsize * math.prod(argument.shape))
    return frontend(language).device_array(argument)


def _to_message(value: Any) -> DeviceArray | HostArray | Scalar | None:
    if value is None:
        return None
    if hasattr(value, "__cuda_array_interface__"):
        interface = value.__cuda_array_interface__
        if interface.get("strides") is None:
            dtype, shape = np.dtype(interface["typestr"]).name, tuple(map(int, interface["shape"]))
            return DeviceArray(int(interface["data"][0] or 0), dtype, shape)
        value = value.get() if hasattr(value, "get") else value.copy_to_host()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return _to_host_array(value)
    dtype_name = value.dtype.name if isinstance(value, np.number | np.bool_) else None
    try:
        return Scalar(json.dumps(value, default=_json_fallback), dtype_name)
    except (TypeError, ValueError, RecursionError):
        return Scalar(json.dumps(_json_fallback(object())))


def _to_host_array(array: Any, pinned: bool = False) -> HostArray:
    return HostArray(array.tobytes(), array.dtype.name, array.shape, pinned)


def _json_fallback(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return f"<{type(value).__name__}>"


class CapturedOutput(io.TextIOBase):
    """Replaces stdout and stderr. It keeps the start of the output, and raises on a flood."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._kept = ""
        self._count = 0

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stay open, for the next call of `solve`."""

    def reconfigure(self, **_: object) -> None:
        """Ignore a program's choice of encoding, since the text is never encoded here."""

    def write(self, text: str, /) -> int:
        if len(self._kept) < MAX_KEPT_CHARACTERS:
            self._kept += text[: MAX_KEPT_CHARACTERS - len(self._kept)]
        self._count += len(text)
        if self._count > MAX_PRINTED_CHARACTERS:
            raise OSError(f"the program printed more than {MAX_PRINTED_CHARACTERS:,} characters")
        return len(text)

    def take(self) -> str:
        """Return and clear what has been printed since the last call."""
        kept, cut = self._kept, self._count - len(self._kept)
        self._kept, self._count = "", 0
        return f"{kept}\n... ({cut:,} more characters)" if cut else kept
