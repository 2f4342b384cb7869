"""One run of one test, and the `run` and `rng` fixtures that it gets."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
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
from warpgrade.judge.harness.suite import Case, Suite, explain
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import Mismatch

Perform = Callable[[Arguments], Answer]


class Draw(np.random.Generator):
    """The `rng` fixture: inputs that the seed reproduces and a submission cannot predict.

    Arrays differ from one `number` to the next, while single values, which a test would use as
    sizes or scalars, stay the same. So a recording made on one draw can be replayed on another.
    """

    def __init__(self, seed: int, test: str, number: int) -> None:
        super().__init__(_stream(seed, test, f"arrays {number}"))
        self._singles = np.random.Generator(_stream(seed, test, "singles"))

    def __getattribute__(self, name: str) -> Any:
        attribute = super().__getattribute__(name)
        if name.startswith("_") or not callable(attribute):
            return attribute

        def draw(*arguments: Any, **options: Any) -> Any:
            drawn = attribute(*arguments, **options)
            if np.isscalar(drawn) and not isinstance(drawn, bytes):
                return getattr(self._singles, name)(*arguments, **options)
            return drawn

        return draw


def seed_for(seed: int, test: str, purpose: str) -> bytes:
    # Hashed, so that working out one stream's state from its values tells nothing of another's.
    return hashlib.sha256(f"{seed}\0{test}\0{purpose}".encode()).digest()


def _stream(seed: int, test: str, purpose: str) -> np.random.PCG64:
    return np.random.PCG64(int.from_bytes(seed_for(seed, test, purpose)))


@dataclass(frozen=True)
class Attempt:
    case: Case
    calls: tuple[Arguments, ...] = field(default=(), repr=False)
    ledgers: tuple[Ledger, ...] = field(default=(), repr=False)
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

    @property
    def passed(self) -> bool:
        return not self.complaint and not self.finding


class _Run:
    """The `run` fixture. It remembers an error even if the test catches the exception."""

    def __init__(self, suite: Suite, perform: Perform) -> None:
        self._spec = suite.exercise.spec
        self._perform = perform
        self.calls: list[Arguments] = []
        self.ledgers: list[Ledger] = []
        self.latest: Answer | None = None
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
        self.latest = answer
        return answer


def run_attempt(suite: Suite, case: Case, draw: Draw, perform: Perform) -> Attempt:
    run = _Run(suite, perform)
    raised = suite.execute(case, run, draw)
    record = (case, tuple(run.calls), tuple(run.ledgers))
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
    presumed = presumed_wrong(run.latest) if run.latest else None
    return Attempt(*record, complaint, wrong_output=presumed)


def _assertion_message(failure: BaseException) -> str:
    """An assertion's own message if it has one, without pytest's expansion of the expression."""
    words = str(failure).strip().split("\nassert ")[0].split("\n +  where ")[0]
    return words or "An assertion of the test failed."
