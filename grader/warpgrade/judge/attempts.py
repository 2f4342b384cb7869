"""One run of one test, with `run` wired to a live call, a recording or a replay."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pytest

from warpgrade.errors import ExerciseError, GraderError
from warpgrade.findings import Fault, Finding
from warpgrade.judge.answer import Answer, EndOfReplay, WrongAnswer
from warpgrade.judge.arguments import Arguments, bind
from warpgrade.judge.draws import Draw
from warpgrade.judge.suite import Case, Suite, explain
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import Mismatch

Perform = Callable[[Arguments], Answer]


@dataclass(frozen=True)
class Attempt:
    case: Case
    calls: tuple[Arguments, ...] = field(default=(), repr=False)
    ledgers: tuple[Ledger, ...] = field(default=(), repr=False)
    complaint: str = ""
    """What the test's own assertions had to say."""
    mismatch: Mismatch | None = None
    finding: Finding | None = None
    fatal: bool = False
    waived: bool = False
    """The exercise itself skips this test, so it counts for nothing."""

    @property
    def passed(self) -> bool:
        return not self.complaint and not self.finding


class _Run:
    """The `run` fixture. It keeps what went wrong, whatever the test does with the exception."""

    def __init__(self, suite: Suite, perform: Perform) -> None:
        self._spec = suite.exercise.spec
        self._perform = perform
        self.calls: list[Arguments] = []
        self.ledgers: list[Ledger] = []
        self.error: Exception | None = None

    def __call__(self, /, **values: Any) -> Answer:
        if self.error:
            raise self.error
        self.calls.append(bind(self._spec, values))
        try:
            answer = self._perform(self.calls[-1])
        except Exception as error:
            self.error = error
            raise
        self.ledgers.append(answer.ledger)
        return answer


def attempt(suite: Suite, case: Case, draw: Draw, perform: Perform) -> Attempt:
    run = _Run(suite, perform)
    raised = suite.execute(case, run, draw)
    made = (case, tuple(run.calls), tuple(run.ledgers))
    if isinstance(run.error, Fault):
        return Attempt(*made, finding=run.error.finding, fatal=run.error.fatal)
    if run.error and not isinstance(run.error, ExerciseError):
        raise run.error
    if isinstance(raised, EndOfReplay | None) and run.calls:
        return Attempt(*made)
    if raised is None:
        raise ExerciseError(f"{case.locate()}: {case.name} never calls run(), so it tests nothing.")
    if isinstance(raised, pytest.skip.Exception):
        return Attempt(*made, waived=True)
    if isinstance(raised, MemoryError):
        raise GraderError(f"the judge ran out of memory in {case.name}.")
    if isinstance(raised, ExerciseError) or not run.calls:
        raise ExerciseError(f"{case.locate(raised)}: {explain(raised)}") from raised
    if isinstance(raised, WrongAnswer):
        return Attempt(*made, complaint=str(raised), mismatch=raised.mismatch)
    # The reference passes these tests, so an error that follows a call comes of its answer.
    asserted = isinstance(raised, AssertionError | pytest.fail.Exception)
    complaint = _authors_words(raised) if asserted else f"{case.locate(raised)}: {explain(raised)}"
    return Attempt(*made, complaint=complaint.removeprefix(f"{suite.exercise.folder}/"))


def _authors_words(failure: BaseException) -> str:
    """An assertion's own message if it has one, without pytest's account of the expression."""
    words = str(failure).strip().split("\nassert ")[0].split("\n +  where ")[0]
    return words or "An assertion of the test failed."
