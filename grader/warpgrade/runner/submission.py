"""Answers the judge: loads a submission, and calls its `solve`."""

import builtins
import contextlib
import gc
import io
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

from warpgrade.findings import Finding, finding_at
from warpgrade.languages import LANGUAGES
from warpgrade.protocol.runner import Call, DeviceArray, HostArray, Load, Outcome
from warpgrade.runner import arguments
from warpgrade.runner.blame import explain
from warpgrade.runner.diagnosis import diagnose
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.frontends import Program, frontend
from warpgrade.runner.frontends.availability import failed_import
from warpgrade.runner.printing import Printout

_NO_INPUT = "Nobody is there to answer input() in grading. All data comes as arguments of solve."
_NO_EXIT = (
    "The program exits here, so it cannot be graded. Return from solve, and put code that only you "
    'run under `if __name__ == "__main__":`.'
)


class Submission:
    def __init__(self, gpu: Forwarder, language: str) -> None:
        self._gpu = gpu
        self._language = language
        self._printout = Printout()
        self._program: Program | None = None
        self._returned: Any = None
        """Kept alive until the next call, since the judge may read it from the device."""
        self._failed_import: str | None = None

    def load(self, request: Load) -> Outcome:
        self._gpu.importing = True
        with self._students_turn() as findings:
            self._program = frontend(self._language).load(request, self._gpu.code)
        self._gpu.importing = False
        language, printed = self._program.language if self._program else "", self._printout.take()
        return Outcome(tuple(findings), printed, language, failed_import=self._failed_import)

    def call(self, request: Call) -> Outcome:
        assert self._program, "the judge calls only what has loaded"
        gpu, language = self._gpu, self._program.language
        values: list[Any] = []
        returned = self._returned = None
        with self._students_turn() as findings:
            gpu.select_first_device()
            values += (arguments.to_value(each, language, gpu) for each in request.arguments)
            self._returned = self._program.entry_point(*values)
            gpu.synchronize()
            returned = arguments.to_message(self._returned)
        host_arrays = []
        for argument, value in zip(request.arguments, values, strict=False):
            if isinstance(argument, HostArray):
                host_arrays.append(arguments.to_host_array(value, argument.pinned))
                gpu.pinned_memory.discard(value.ctypes.data)
            elif isinstance(argument, DeviceArray):
                gpu.device_memory.discard(argument.address)
        printed, left = self._printout.take(), tuple(host_arrays)
        return Outcome(tuple(findings), printed, language, returned, left, self._failed_import)

    @contextlib.contextmanager
    def _students_turn(self) -> Iterator[list[Finding]]:
        """Whatever happens inside ends up in the list, the cause alone."""
        gpu = self._gpu
        sys.stdout = sys.stderr = self._printout
        sys.stdin = io.StringIO()
        builtins.input = _refuse_input
        findings: list[Finding] = []
        failure = self._failed_import = None
        try:
            yield findings
        except BaseException as error:
            if isinstance(error, SystemExit):
                explain(error, finding_at(None, "exception", _NO_EXIT))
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
    explain(error, finding_at(None, "exception", _NO_INPUT))
    raise error
