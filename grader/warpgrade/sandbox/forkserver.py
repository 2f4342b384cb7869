"""A fork server that starts local jobs quickly, for a process that grades many times.

Jobs are forked from a template process, which has imported the job's module and done nothing else.
A template never sees a submission, a seed or a test. So a forked job is as clean as one in a new
interpreter, and is confined in the same way.
"""

import contextlib
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO

from warpgrade.toolchains.triton import Environment

MODULES = ("warpgrade.runner", "warpgrade.device")
"""The job modules that can be forked. Each has a `preload` for its template to run."""
FORK, REAP = b"F", b"R"
_TEMPLATE_COMMAND = ("-P", "-m", "warpgrade.sandbox.supervisor.template")
_ANSWER_SECONDS = 180.0


def _conditions(environment: Mapping[str, str]) -> object:
    """What a template depends on. It hooks Triton only if that is installed as it starts."""
    return environment, Environment.expected().is_installed


class _Template:
    """The judge's connection to one `supervisor.template` process."""

    def __init__(self, module: str, environment: Mapping[str, str]) -> None:
        self.conditions = _conditions(environment)
        self.jobs = 0
        self._lock = threading.Lock()
        self._link, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._link.settimeout(_ANSWER_SECONDS)
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, *_TEMPLATE_COMMAND, module, str(far_end.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=environment,
                pass_fds=[far_end.fileno()],
                start_new_session=True,
            )

    def ask(self, request: bytes, descriptors: tuple[int, ...] = ()) -> int:
        """Fork or reap a supervisor and return its pid. Raises `OSError` if the template died."""
        with self._lock:
            try:
                socket.send_fds(self._link, [request], descriptors)
                if answer := self._link.recv(32):
                    return int(answer)
            except BaseException:
                # An unread answer would be mistaken for the answer to the next request.
                self.close()
                raise
        raise ConnectionError("the template has ended")

    def close(self) -> None:
        self._link.close()
        self._process.kill()
        self._process.wait()


@dataclass(frozen=True)
class ForkedSupervisor:
    """The part of `Popen` that a sandbox uses. The pid stays valid until the `with` block ends."""

    pid: int
    stderr: IO[bytes]
    _template: _Template

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.stderr.close()
        with contextlib.suppress(OSError):
            self._template.ask(REAP + str(self.pid).encode())
        _server.release(self._template)


class _ForkServer:
    def __init__(self) -> None:
        self.users = 0
        self.lock = threading.Lock()
        self._templates: dict[str, _Template] = {}

    def acquire(self, module: str, environment: Mapping[str, str]) -> _Template:
        """The template for one job, which must `release` it."""
        conditions = _conditions(environment)
        with self.lock:
            if module in self._templates and self._templates[module].conditions != conditions:
                self._close_if_unused(self._templates.pop(module))
            if module not in self._templates:
                self._templates[module] = _Template(module, environment)
            self._templates[module].jobs += 1
            return self._templates[module]

    def release(self, template: _Template) -> None:
        with self.lock:
            template.jobs -= 1
            self._close_if_unused(template)

    def discard(self, module: str) -> None:
        with self.lock:
            if module in self._templates:
                self._close_if_unused(self._templates.pop(module))

    def _close_if_unused(self, template: _Template) -> None:
        """A job ends with its template, so one that was replaced stays until its last job ends."""
        if not template.jobs and template not in self._templates.values():
            template.close()

    def close(self) -> None:
        while self._templates:
            self._templates.popitem()[1].close()


_server = _ForkServer()
# A forked child starts afresh, so that it never writes to its parent's sockets.
os.register_at_fork(after_in_child=_server.__init__)  # type: ignore[misc]


@contextlib.contextmanager
def warm_starts() -> Iterator[None]:
    """Fork this process's local jobs from templates, which start on first use. May be nested."""
    with _server.lock:
        _server.users += 1
    try:
        yield
    finally:
        with _server.lock:
            _server.users = max(_server.users - 1, 0)
            if not _server.users:
                _server.close()


def fork_supervisor(
    module: str, environment: Mapping[str, str], scratch: str, control: int
) -> ForkedSupervisor | None:
    """Fork a supervisor from the module's template.

    Returns None if there is no usable template. The caller then starts a new interpreter, which
    also reports whatever broke the template.
    """
    if not _server.users or module not in MODULES:
        return None
    stderr_read, stderr_write = os.pipe()
    template = None
    try:
        template = _server.acquire(module, environment)
        pid = template.ask(FORK + os.fsencode(scratch), (control, stderr_write))
    except OSError:
        os.close(stderr_read)
        _server.discard(module)
        if template:
            _server.release(template)
        return None
    finally:
        os.close(stderr_write)
    return ForkedSupervisor(pid, os.fdopen(stderr_read, "rb"), template)
