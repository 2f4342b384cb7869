"""Monitors a job until it exits, is stopped or exceeds a limit."""

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Iterable
from dataclasses import replace

from warpgrade.protocol import Channel, ChannelClosed
from warpgrade.sandbox.cleanup import KILL_SECONDS, kill_session
from warpgrade.sandbox.confine.jail import Jail
from warpgrade.sandbox.interface import Ending
from warpgrade.sandbox.messages import REQUEST_ACTIVITY, REQUEST_ALARM, SupervisorFailure
from warpgrade.sandbox.supervisor import usage
from warpgrade.sandbox.supervisor.bytecode import BytecodeWriter

_SLOW_POLL_SECONDS = 1.0
"""How often a running job's processor time is added up, and its stray files are looked for."""
_ASLEEP_POLL_SECONDS = 4.0
"""Even a sleeping job is measured this often: the kernel may give it huge pages meanwhile."""


class Monitor:
    def __init__(
        self,
        job: int,
        processes: usage.JobProcesses,
        jail: Jail,
        control: socket.socket,
        output: int,
        bytecode: BytecodeWriter,
    ) -> None:
        self._job = job
        self._processes = processes
        self._jail = jail
        self._config = jail.config
        self._meter = usage.Meter(jail.config, processes)
        self._control = control
        self._pipe = output
        self._bytecode = bytecode
        self._output = bytearray()
        self._parent = os.getppid()
        self._next_slow_check = time.monotonic() + _SLOW_POLL_SECONDS
        self._next_check = time.monotonic() + usage.POLL_SECONDS
        self._measured_at = time.monotonic()
        self._killed = False
        os.set_blocking(output, False)

    def until_ended(self, signals: Iterable[int]) -> Ending | SupervisorFailure:
        """Wait for the job to end. Any of the blocked `signals` ends it as the grader's fault."""
        signals = set(signals)
        wakeup = _wake_on_child_exit()
        control = self._control.fileno()
        sources = [control, self._pipe, self._bytecode.fileno(), wakeup]
        while not (ending := self._exited() or self._over_limit()):
            pause = 0 if self._bytecode.write_one() else max(self._next_check - time.monotonic(), 0)
            ready = select.select(sources, [], [], pause)[0]
            if signals & signal.sigpending():
                return SupervisorFailure("The sandbox was told to end by a signal.")
            if os.getppid() != self._parent:
                return SupervisorFailure("The process that started the sandbox has ended.")
            if control in ready and not self._answer():
                ending = self._exited() or Ending("stopped")
                break
            if wakeup in ready:
                os.read(wakeup, 4096)
            if self._pipe in ready and not self._read_output():
                sources.remove(self._pipe)
            if self._bytecode.fileno() in ready and not self._bytecode.read_requests():
                sources.remove(self._bytecode.fileno())
        self.kill_all()
        self._bytecode.finish()
        return self._with_output(ending)

    def kill_all(self) -> None:
        """Kill the job's processes, and reap them until the supervisor has no child left."""
        if self._killed:
            return
        self._killed = True
        with contextlib.suppress(OSError):
            os.killpg(self._job, signal.SIGKILL)
        if not self._processes.adopts_orphans:
            kill_session(os.getpid())
        deadline = time.monotonic() + KILL_SECONDS
        with contextlib.suppress(ChildProcessError):
            while time.monotonic() < deadline:
                if not os.waitpid(-1, os.WNOHANG)[0]:
                    time.sleep(0.002)
                    if self._config.sandbox == "none":
                        _kill_strays()

    def _answer(self) -> bool:
        """Answer one request from the judge. Returns False if the judge has disconnected."""
        try:
            request = self._control.recv(1)
            if request == REQUEST_ACTIVITY:
                Channel(self._control).send(usage.activity_of(self._job, self._processes.pids()))
            elif request == REQUEST_ALARM:
                os.kill(self._job, signal.SIGALRM)
        except (ChannelClosed, OSError):
            return False
        return bool(request)

    def _exited(self) -> Ending | None:
        # Leave the job a zombie, so that no other process group can reuse its id.
        while child := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if child.si_pid != self._job:
                os.waitpid(child.si_pid, 0)
                return None
            if child.si_status and (ending := self._meter.exceeded_limit(self._processes.pids())):
                return ending
            return Ending("exit" if child.si_code == os.CLD_EXITED else "signal", child.si_status)
        return None

    def _over_limit(self) -> Ending | None:
        now = time.monotonic()
        if len(self._output) > self._config.limits.output_bytes:
            return Ending("output")
        if now < self._next_check:
            return None
        self._next_check = now + usage.POLL_SECONDS
        pids = self._processes.pids_if_any_ran()
        if not pids and now < self._measured_at + _ASLEEP_POLL_SECONDS:
            return None
        pids, self._measured_at = pids or self._processes.pids(), now
        if now >= self._next_slow_check:
            self._next_slow_check = now + _SLOW_POLL_SECONDS
            if usage.processor_seconds(pids) > self._config.limits.seconds:
                return Ending("time")
            self._meter.stray_files = self._jail.stray_files()
        return self._meter.exceeded_limit(pids)

    def _read_output(self) -> bool:
        chunk = os.read(self._pipe, 2**16)
        self._output += chunk
        return bool(chunk)

    def _with_output(self, ending: Ending) -> Ending:
        limit = self._config.limits.output_bytes
        with contextlib.suppress(BlockingIOError):
            while len(self._output) <= limit and self._read_output():
                pass
        if len(self._output) > limit and ending.cause == "exit":
            ending = Ending("output")
        return replace(ending, output=self._output[:limit].decode(errors="replace"))


def _wake_on_child_exit() -> int:
    reading, writing = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    return reading


def _kill_strays() -> None:
    """Kill processes that left the job's group or session, as they can with no sandbox."""
    kill_session(os.getpid())
    for child in usage.children(os.getpid()):
        with contextlib.suppress(OSError):
            os.kill(child, signal.SIGKILL)
