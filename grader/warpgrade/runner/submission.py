"""Answers the judge: loads a submission, calls its `solve`, and captures what it prints."""

import builtins
import contextlib
import gc
import io
import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from warpgrade.dtypes import numpy_dtype
from warpgrade.findings import Finding, finding_at
from warpgrade.languages import LIBRARIES
from warpgrade.protocol.runner import Call, DeviceArray, Load, Outcome
from warpgrade.runner.diagnosis import attach_finding, diagnose
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.frontends import Program, frontend, library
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
        self._failed_import: str | None = None

    def load(self, request: Load) -> Outcome:
        self._gpu.importing = True
        with self._running_student_code() as findings:
            for name, content in request.files.items():
                path = Path(name).absolute()
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                self._gpu.code.add(path, None if name in request.provided else name)
            self._program = frontend(self._language).load(request, self._gpu)
        self._gpu.importing = False
        return self._with_findings(Outcome(), findings)

    def call(self, request: Call) -> Outcome:
        assert self._program, "the judge calls only what has loaded"
        gpu, outcome = self._gpu, Outcome()
        arrays = [each for each in request.arguments if isinstance(each, DeviceArray)]
        with self._running_student_code() as findings:
            for array in arrays:
                size = numpy_dtype(array.dtype).itemsize * math.prod(array.shape)
                gpu.device_memory.add(array.address, size)
            gpu.select_first_device()
            outcome = self._program.call(request)
        for array in arrays:
            gpu.device_memory.discard(array.address)
        return self._with_findings(outcome, findings)

    def _with_findings(self, outcome: Outcome, findings: list[Finding]) -> Outcome:
        printed, failed = self._output.take(), self._failed_import
        return replace(outcome, findings=tuple(findings), printed=printed, failed_import=failed)

    @contextlib.contextmanager
    def _running_student_code(self) -> Iterator[list[Finding]]:
        """Capture output and errors. On exit, the yielded list holds the findings.

        If the driver reported an error, the exception is left out, since it is only its symptom.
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
            # A fork server loads Numba even for a compiled program, whose driver it cannot use.
            for language in LIBRARIES.values() if self._language in LIBRARIES else ():
                if language.hooked_module in sys.modules:
                    library(language.name).finish_call()
        except Exception as error:
            failure = failure or diagnose(error, gpu)
        findings += dict.fromkeys(gpu.findings)
        if failure and all(finding.severity != "error" for finding in findings):
            findings.append(failure)
        gpu.findings.clear()


def _refuse_input(prompt: object = "", /) -> NoReturn:
    error = EOFError(_NO_INPUT)
    attach_finding(error, finding_at(None, "exception", _NO_INPUT))
    raise error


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
