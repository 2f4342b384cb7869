"""Runs a compiled program: answers its CUDA calls, and explains how it ends."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NoReturn

from warpgrade.findings import Fault, Finding, Place, finding_at
from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.driver import CALLS, Forwarder
from warpgrade.runner.driver.forwarder import write_output
from warpgrade.runner.driver.host import OwnProcess
from warpgrade.runner.frontends.cuda import crashes, mistakes
from warpgrade.runner.frontends.cuda.build import Executable
from warpgrade.runner.frontends.cuda.calls import Runtime, calls
from warpgrade.runner.frontends.cuda.early_reads import EarlyReads
from warpgrade.runner.frontends.cuda.errors import FailedCall, RuntimeFailure, status_of
from warpgrade.runner.frontends.cuda.pointers import RELEASES
from warpgrade.runner.frontends.cuda.process import BadAddress, Ended, Kind, Message, Process
from warpgrade.runner.frontends.cuda.source import LineTable

_ABOUT_ERRORS = (
    "cudaGetLastError", "cudaPeekAtLastError", "cudaGetErrorString", "cudaGetErrorName",
    "cudaDeviceReset", "cudaThreadExit",
)  # fmt: skip
"""The calls that a sticky error does not fail."""
_MAX_FAILURES = 100
_UNAWAITED_PRINT = Finding(
    "race",
    "A kernel printed, but the program ended without waiting for it, so on a real GPU that output "
    "may never appear. Call cudaDeviceSynchronize() after the launch.",
    "advice",
)


class Program:
    """One run of an executable. Use it inside `running()`, where a bad ending raises `Fault`."""

    def __init__(
        self, gpu: Forwarder, executable: Executable, arguments: Sequence[str], *, captured: bool
    ) -> None:
        self._gpu = gpu
        self.process = Process(executable.path, arguments, self._answer, captured=captured)
        self.runtime = Runtime(gpu, self.process, executable.units, self._line_of)
        self.is_alive = True
        self._lines = LineTable(executable.path, gpu.code)
        self._early_reads = EarlyReads(gpu)
        self._places: list[Place | None] = [None]
        """The line of each message that is being answered, a callback's last. None while idle."""
        self._threads: dict[int, tuple[list[int], int]] = {}
        self._printed: list[tuple[str, Place | None]] = []
        self._crash: Finding | None = None
        self._exit: Place | None = None
        gpu.use_host(self.process)
        gpu.code.compiled_line = self._running_line
        gpu.show_printed = lambda text: self._printed.append((text, self._running_line()))

    def run_main(self) -> None:
        """Run the program to its end."""
        with self.running(may_exit=True):
            self.process.greet()
            self.process.serve_until(Kind.IDLE)
        self.require_no_unseen_failure()

    @contextlib.contextmanager
    def running(self, *, may_exit: bool = False) -> Iterator[None]:
        self._places.clear()
        try:
            yield
        except Ended:
            self._ended(may_exit)
        except BaseException:
            self._close()
            raise
        finally:
            self._places.append(None)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For work that is done while the program waits, and that no line of it has asked for."""
        self._places.append(None)
        try:
            self._early_reads.open()
            yield
            self._show_printed()
        finally:
            self._places.pop()

    def require_no_unseen_failure(self) -> None:
        for failure in self.runtime.errors.failures:
            if not failure.is_seen:
                raise Fault(failure.finding())

    def _ended(self, may_exit: bool) -> None:
        status, unawaited = self.process.wait(), self._gpu.order.unawaited_download()
        failed = self._crash or status or not may_exit
        if self._printed and not failed and (place := self._printed[0][1]):
            self._gpu.report(replace(_UNAWAITED_PRINT, file=place.file, line=place.line))
        self._close()
        self._show_printed()
        if failed:
            self._fail(status, unawaited)
        if unawaited:
            self._gpu.report(replace(unawaited, severity="advice"))

    def _fail(self, status: int, unawaited: Finding | None) -> NoReturn:
        """Name the earliest cause that is known."""
        self.require_no_unseen_failure()
        failures = self.runtime.errors.failures
        if failures and (not self._crash or self._crash.kind == "exception"):
            raise Fault(failures[-1].finding())
        if self._crash:
            raise Fault(self._crash)
        if status < 0:
            message = f"The program was ended by {crashes.signal_name(-status)}."
        elif status:
            message = f"The program exited with status {status}."
        else:
            message = "The program exits here, so it cannot be graded. Return from solve."
        raise Fault(unawaited or finding_at(self._exit, "exception", message))

    def _close(self) -> None:
        if self.is_alive:
            self.is_alive, gpu = False, self._gpu
            self.process.close()
            gpu.use_host(OwnProcess())
            gpu.code.compiled_line, gpu.show_printed = None, write_output

    def _line_of(self, frames: Iterable[int]) -> Place | None:
        """The student's innermost line. A kernel's stub, which a launch calls, does not count."""
        base, stubs = self.process.runtime.base, self.runtime.kernels
        lines = self._lines.lines(frame - base for frame in frames)
        return next((place for function, place in lines if base + function not in stubs), None)

    def _running_line(self) -> Place | None:
        return self._places[-1] if self._places else self._line_of(self.process.running_frames())

    def _show_printed(self) -> None:
        printed, self._printed = self._printed, []
        if printed:
            write_output("".join(text for text, _ in printed))

    def _answer(self, message: Message) -> int:
        self._places.append(place := self._line_of(message.frames))
        try:
            if message.kind == Kind.CALL:
                return self._answer_call(message)
            if message.kind == Kind.SIGNAL and self.process.touched(message.words[2]):
                return True
            if message.kind == Kind.EXIT:
                self._exit = place
            else:
                self._crash = self._crash or self._explain_crash(message, place)
            return False
        finally:
            self._places.pop()

    def _explain_crash(self, message: Message, place: Place | None) -> Finding:
        pointers, line = self.runtime.pointers, self.runtime.source.line(place)
        if message.kind == Kind.SIGNAL:
            return crashes.explain_signal(message, place, line, self.process, pointers)
        if message.kind == Kind.BAD_FREE:
            return crashes.explain_bad_free(place, pointers.find(*message.words), RELEASES["host"])
        return crashes.explain_abort(message, place, self.process)

    def _answer_call(self, message: Message) -> int:
        gpu, errors, state = self._gpu, self.runtime.errors, self._gpu.thread
        if errors.sticky and message.name not in _ABOUT_ERRORS:
            return errors.sticky
        # Each of the program's threads has its own device and its own last error.
        state.contexts, state.last_status = self._threads.get(message.thread, ([], 0))
        waits = gpu.waits
        self._early_reads.open()
        try:
            result = self._perform(message.name, [_signed(word) for word in message.words])
            if gpu.waits > waits:
                errors.host_waited()
                self._show_printed()
                result = errors.sticky or result
        except (DeviceError, RuntimeFailure) as error:
            state.last_status = result = status_of(error)
            self._note_failure(message.name, result, str(error))
        self._threads[message.thread] = state.contexts, state.last_status
        if len(self._places) == 1:
            self._early_reads.protect()
        return result

    def _perform(self, name: str, arguments: list[int]) -> int:
        name = name if name in CALLS else name.removesuffix("_v2")
        try:
            if name in calls:
                return calls[name].function(self.runtime, *arguments) or 0
            if name not in CALLS:
                self._gpu.refuse_call(name)
            return self.runtime.shared(name, *arguments) or 0
        except BadAddress as error:
            place, pointers = self._running_line(), self.runtime.pointers
            self.runtime.reject(mistakes.bad_host_pointer(place, name, error, pointers))

    def _note_failure(self, name: str, status: int, reason: str) -> None:
        place, is_launch = self._running_line(), name == "cudaLaunchKernel"
        written = self.runtime.source.call_at(place, r"cudaLaunch\w+" if is_launch else name)
        # A call that is not written on the student's line is a library's, which checks its own.
        is_seen = not written.is_discarded if written else not (is_launch or name[0] == "_")
        if len(failures := self.runtime.errors.failures) < _MAX_FAILURES:
            failures.append(FailedCall(name, place, status, reason, is_seen))


def _signed(word: int) -> int:
    """An int that is below zero comes widened to 64 bits. No pointer is that high."""
    return word - 2**64 if word >= 2**64 - 2**31 else word
