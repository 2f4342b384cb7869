"""The worker processes: handing out students, and replacing a worker that dies or hangs."""

import contextlib
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import wait

from warpgrade.batch.messages import Briefing, Task
from warpgrade.batch.terms import Verdict
from warpgrade.errors import GraderError, UsageError
from warpgrade.sandbox import Ending
from warpgrade.sandbox.installation import child_environment
from warpgrade.sandbox.interface import describe_ending

TASK_SECONDS = 1800.0
"""A backstop for a hidden test that never ends. A submission is stopped long before."""
TASKS_PER_WORKER = 250
"""A fresh process then takes over, so whatever an exercise's tests leak stays bounded."""
EXIT_SECONDS = 10.0

Answer = Verdict | UsageError


class _Worker:
    def __init__(self, briefing: Briefing, card: str | None) -> None:
        self.task: Task | None = None
        self.deadline = 0.0
        self.done = 0
        self.link, far_end = Pipe()
        arguments = ("-P", "-m", "warpgrade.batch.worker", str(far_end.fileno()), str(os.getpid()))
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=child_environment() | ({"CUDA_VISIBLE_DEVICES": card} if card else {}),
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C is for the batch alone.
            )
        self._send(briefing)

    def give(self, task: Task) -> None:
        self.task, self.deadline = task, time.monotonic() + TASK_SECONDS
        self._send(task)

    def _send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # Its death shows when the answer is awaited.
            self.link.send(message)

    def answer(self) -> Answer:
        self.task = None
        if not self.link.poll():
            self.stop()
            return Verdict.fault(f"the grading was stopped after {TASK_SECONDS:g} seconds.")
        try:
            answer: Answer = self.link.recv()
        except (EOFError, OSError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(EXIT_SECONDS)
            code = self.stop()
            ending = Ending("signal", -code) if code < 0 else Ending("exit", code)
            return Verdict.fault(f"the worker {describe_ending(ending)}.")
        self.done += 1
        return answer

    def stop(self) -> int:
        """Its sandboxes and their templates end by themselves once it has gone."""
        self._process.kill()
        self.link.close()
        return self._process.wait()


class Crew:
    """Must be used from a thread that outlives it: a worker dies with the one that started it."""

    def __init__(self, briefing: Briefing, size: int, cards: Sequence[str] = ()) -> None:
        self._briefing = briefing
        self._cards = cards
        self._size = size
        self._workers: dict[int, _Worker] = {}

    def muster(self, count: int) -> None:
        """Start workers ahead of their tasks, so that their imports overlap."""
        for place in range(min(count, self._size)):
            self._worker(place)

    def work_through(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Answer]]:
        """In the order that they finish. One that a passing fault may have spoilt gets two goes."""
        waiting = deque(tasks)
        retried: set[Task] = set()
        while True:
            for place in range(self._size):
                if waiting and (worker := self._worker(place)).task is None:
                    worker.give(waiting.popleft())
            busy = [worker for worker in self._workers.values() if worker.task]
            if not busy:
                return
            patience = min(worker.deadline for worker in busy) - time.monotonic()
            ready = wait([worker.link for worker in busy], max(patience, 0))
            for worker in busy:
                if worker.task and (worker.link in ready or time.monotonic() > worker.deadline):
                    task, answer = worker.task, worker.answer()
                    if _is_doubtful(answer) and task not in retried:
                        retried.add(task)
                        waiting.append(task)
                    else:
                        yield task, answer

    def _worker(self, place: int) -> _Worker:
        worker = self._workers.get(place)
        if worker and worker.done >= TASKS_PER_WORKER:
            worker.stop()
        if worker is None or worker.link.closed:
            card = self._cards[place % len(self._cards)] if self._cards else None
            try:
                worker = self._workers[place] = _Worker(self._briefing, card)
            except OSError as error:
                raise GraderError(f"cannot start a worker: {error.strerror}.") from error
        return worker

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].stop()


def _is_doubtful(answer: Answer) -> bool:
    return isinstance(answer, Verdict) and (answer.is_fault or answer.runner_killed)
