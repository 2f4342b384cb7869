"""One run of one test, and the `run` fixture that it gets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pytest

from warpgrade.errors import ExerciseError, GraderError
from warpgrade.findings import Fault, Finding
from warpgrade.judge.harness.answer import (
    Answer,
    EndOfReplay,
    WrongAnswer,
    WrongOutput,
    presumed_wrong,
)
from warpgrade.judge.harness.arguments import Arguments, bind
from warpgrade.judge.harness.draws import Draw, States, states_of
from warpgrade.judge.harness.suite import Case, Suite, explain
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import Mismatch

Perform = Callable[[Arguments], Answer]


@dataclass(frozen=True)
class Attempt:
    case: Case
    calls: tuple[Arguments, ...] = field(default=(), repr=False)
    answers: tuple[Answer, ...] = field(default=(), repr=False, compare=False)
    states: States = field(default_factory=dict, repr=False, compare=False)
    complaint: str = ""
    """The message of the test's failed assertion."""
    mismatch: Mismatch | None = None
    finding: Finding | None = None
    fatal: bool = False
    waived: bool = False
    """The exercise itself skips this test, so it counts for nothing."""
    others: tuple[Finding, ...] = ()
    """The other findings of the call that had `finding`."""
    wrong_output: WrongOutput | None = field(default=None, repr=False)
    not_replayed: str = ""
    """Why a right answer was not confirmed on unseen inputs."""

    @property
    def ledgers(self) -> tuple[Ledger, ...]:
        return tuple(answer.ledger for answer in self.answers)

    @property
    def passed(self) -> bool:
        return not self.complaint and not self.finding


class _Run:
    """The `run` fixture. It remembers an error even if the test catches the exception."""

    def __init__(self, suite: Suite, perform: Perform) -> None:
        self._spec = suite.exercise.spec
        self._perform = perform
        self.calls: list[Arguments] = []
        self.answers: list[Answer] = []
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
        self.answers.append(answer)
        return answer


def run_attempt(suite: Suite, case: Case, draw: Draw, perform: Perform) -> Attempt:
    run = _Run(suite, perform)
    raised = suite.execute(case, run, draw)
    record = (case, tuple(run.calls), tuple(run.answers), states_of(draw))
    if isinstance(run.error, Fault):
        fault = run.error
        return Attempt(*record, finding=fault.finding, fatal=fault.fatal, others=fault.others)
    if run.error and not isinstance(run.error, ExerciseError):
        raise run.error
    if isinstance(raised, EndOfReplay | None) and run.calls:
        return Attempt(*record)
    if raised is None:
        raise ExerciseError(f"{case.locate()}: {case.name} never calls run(), so it tests nothing.")
    if isinstance(raised, pytest.skip.Exception):
        return Attempt(*record, waived=True)
    if isinstance(raised, MemoryError):
        raise GraderError(f"the judge ran out of memory in {case.name}.")
    if isinstance(raised, ExerciseError) or not run.calls:
        raise ExerciseError(f"{case.locate(raised)}: {explain(raised)}") from raised
    if isinstance(raised, WrongAnswer):
        return Attempt(*record, str(raised), raised.mismatch, wrong_output=raised.output)
    # The reference passes these tests, so an error after a call is caused by the answer.
    asserted = isinstance(raised, AssertionError | pytest.fail.Exception)
    located = f"{case.locate(raised)}: {explain(raised)}"
    complaint = _assertion_message(raised) if asserted else located
    complaint = complaint.removeprefix(f"{suite.exercise.folder}/")
    presumed = presumed_wrong(run.answers[-1]) if run.answers else None
    return Attempt(*record, complaint, wrong_output=presumed)


def _assertion_message(failure: BaseException) -> str:
    """An assertion's own message if it has one, without pytest's expansion of the expression."""
    words = str(failure).strip().split("\nassert ")[0].split("\n +  where ")[0]
    return words or "An assertion of the test failed."
