"""Runs one function over many tasks in worker processes, replacing a worker that dies or hangs.

Workers are processes because pytest keeps its state in the process. Each runs this module, starts
its sandboxes warm, and dies with its parent. Both ends are trusted, so messages are pickled.
"""

import contextlib
import math
import os
import pkgutil
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from warpgrade.errors import GraderError
from warpgrade.sandbox import Ending
from warpgrade.sandbox.confine import libc
from warpgrade.sandbox.environment import child_environment
from warpgrade.sandbox.forkserver import warm_starts
from warpgrade.sandbox.interface import describe_ending

TASKS_PER_WORKER = 250
"""A worker is replaced after this many, so that whatever its tasks leak stays bounded."""
EXIT_SECONDS = 10.0
"""How long a worker that has closed its connection gets to exit by itself."""
BYTES_PER_WORKER = 2**30
WORKERS_PER_CARD = 8
"""Workers queue for a card while their time limits run, so a longer queue would look hung."""

_CGROUPS = Path("/sys/fs/cgroup")

Task = TypeVar("Task")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Lost:
    """Stands in for the answer to a task whose worker died or ran out of time."""

    reason: str


@dataclass
class Pool(Generic[Task, Answer]):
    """Up to `size` workers, each of which calls `function(task, shared)` for one task at a time.

    `function` is given as `module:name`, so that only the workers import it. `seconds` limits each
    task. `cards` are shared out among the workers, and each worker sees only its own.

    Use a pool from a thread that outlives it: Linux kills a worker when its starting thread ends.
    """

    function: str
    shared: object
    size: int
    _: KW_ONLY
    seconds: float = math.inf
    cards: Sequence[str] = ()
    _workers: dict[int, "_Worker"] = field(default_factory=dict, init=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._workers:
            self._workers.popitem()[1].stop()

    def start(self, count: int) -> None:
        """Start up to `count` workers ahead of their tasks, so that their imports overlap."""
        for slot in range(min(count, self.size)):
            self._worker(slot)

    def run(
        self, tasks: Iterable[Task], retry: Callable[[Answer | Lost], bool] = lambda _: False
    ) -> Iterator[tuple[Task, Answer | Lost]]:
        """Yield each task and its answer as it finishes. If `retry` says so, it runs once more."""
        waiting = deque((task, False) for task in tasks)
        running: dict[_Worker, tuple[Task, bool]] = {}
        while waiting or running:
            for slot in range(self.size):
                if waiting and (worker := self._worker(slot)) not in running:
                    running[worker] = waiting.popleft()
                    worker.give(running[worker][0])
            left = min(worker.deadline for worker in running) - time.monotonic()
            timeout = None if math.isinf(left) else max(left, 0)
            ready = wait([worker.connection for worker in running], timeout)
            for worker in list(running):
                if worker.connection in ready or time.monotonic() > worker.deadline:
                    task, retried = running.pop(worker)
                    answer = worker.answer()
                    if not retried and retry(answer):
                        waiting.append((task, True))
                    else:
                        yield task, answer

    def _worker(self, slot: int) -> "_Worker":
        """The worker in `slot`, newly started if the last one has gone or is due for replacing."""
        worker = self._workers.get(slot)
        if worker and worker.tasks_done >= TASKS_PER_WORKER:
            worker.stop()
        if worker is None or worker.connection.closed:
            card = self.cards[slot % len(self.cards)] if self.cards else None
            try:
                worker = _Worker(self.function, self.shared, self.seconds, card)
            except OSError as error:
                raise GraderError(f"cannot start a worker: {error.strerror}.") from error
            self._workers[slot] = worker
        return worker


class _Worker:
    """The parent's handle on one worker process."""

    def __init__(self, function: str, shared: object, seconds: float, card: str | None) -> None:
        self.deadline = math.inf
        self.tasks_done = 0
        self._seconds = seconds
        self.connection, far_end = Pipe()
        arguments = ("-P", "-m", __name__, function, str(far_end.fileno()), str(os.getpid()))
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=child_environment() | ({"CUDA_VISIBLE_DEVICES": card} if card else {}),
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches only the parent.
            )
        self._send(shared)

    def give(self, task: object) -> None:
        self.deadline = time.monotonic() + self._seconds
        self._send(task)

    def _send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # `answer` reports a worker that has died.
            self.connection.send(message)

    def answer(self) -> Any:
        """Call this once the connection is readable or the deadline has passed."""
        if not self.connection.poll():
            self.stop()
            return Lost(f"the grading was stopped after {self._seconds:g} seconds.")
        try:
            answer = self.connection.recv()
        except (EOFError, OSError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(EXIT_SECONDS)
            code = self.stop()
            ending = Ending("signal", -code) if code < 0 else Ending("exit", code)
            return Lost(f"the worker {describe_ending(ending)}.")
        self.tasks_done += 1
        return answer

    def stop(self) -> int:
        """Kill the worker and return its exit code. Its sandboxes and templates end with it."""
        self._process.kill()
        self.connection.close()
        return self._process.wait()


def cards_in_use() -> list[str]:
    """The cards that `CUDA_VISIBLE_DEVICES` lists. Without it, grading takes the first card."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    return [card.strip() for card in listed if card.strip()]


def default_workers(cgroups: Path = _CGROUPS) -> int:
    """One worker for each core, within the CPU and memory limits of a container or cluster job."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [len(os.sched_getaffinity(0)), memory // BYTES_PER_WORKER]
    for folder in _own_cgroups(cgroups):
        for files in (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")):
            if len(quota := _numbers(folder, *files)) == 2:
                limits.append(math.ceil(quota[0] / quota[1]))
        for file in ("memory.max", "memory/memory.limit_in_bytes"):
            limits += [size // BYTES_PER_WORKER for size in _numbers(folder, file)]
    return max(min(limits), 1)


def _own_cgroups(root: Path) -> Iterator[Path]:
    yield root
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            if line.startswith("0::/"):
                own = Path(line.removeprefix("0::/"))
                yield from (root / folder for folder in (own, *own.parents))


def _numbers(folder: Path, *files: str) -> list[int]:
    """The numbers in a cgroup's files. There are none for `max` and `-1`, which mean no limit."""
    try:
        words = [word for file in files for word in (folder / file).read_text().split()]
    except OSError:
        return []
    return [int(word) for word in words if word.isdigit()]


def _serve(function_name: str, descriptor: int, parent: int) -> None:
    """The main loop of a worker process."""
    libc.prctl(libc.PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:  # The parent died before the line above took effect.
        return
    os.set_inheritable(descriptor, False)
    function, connection = pkgutil.resolve_name(function_name), Connection(descriptor)
    with contextlib.suppress(EOFError, ConnectionError), warm_starts():
        shared = connection.recv()
        while True:
            connection.send(function(connection.recv(), shared))


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
