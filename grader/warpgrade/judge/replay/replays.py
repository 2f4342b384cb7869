"""Repeats a test that has passed, on inputs that the submission has not seen."""

import functools
from collections.abc import Callable
from typing import Protocol

from warpgrade.judge import scope
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.attempts import Attempt, Perform
from warpgrade.judge.harness.draws import Redraw
from warpgrade.judge.harness.suite import Case
from warpgrade.judge.replay.ragged import OtherShapes, find_redraw
from warpgrade.judge.session.program import Program
from warpgrade.protocol.order import Order


class RunTest(Protocol):
    def __call__(
        self, case: Case, draw: int, perform: Perform, redraw: Redraw | None = None
    ) -> Attempt: ...


class NotReplayed(Exception):
    """Its text is the reason."""


class Replays:
    def __init__(self, run: RunTest, program: Program, first: Attempt) -> None:
        """The program's latest recording must be of `first`'s last call."""
        self._run, self._program, self._first = run, program, first
        self._redraws: dict[int, Redraw] = {}
        self._recorded: Arguments | None = first.calls[-1]
        self.may_steer = True
        """Set it to False to have even a steered call replayed as it was recorded."""
        self.was_steered = False

    def attempt(
        self,
        draw: int,
        order: Order | None = None,
        *,
        plain: bool = False,
        before: Callable[[], None] = lambda: None,
    ) -> Attempt:
        """`before` is called ahead of each replay. Raises `NotReplayed`."""

        def run() -> Attempt:
            seen = iter(self._first.calls)

            def perform(unseen: Arguments) -> Answer:
                if (recorded := next(seen, None)) is None or not unseen.can_replace(recorded):
                    raise OtherShapes
                self._program.has_new_inputs |= unseen.contents != recorded.contents
                before()
                return self._repeat(recorded, unseen, order, plain)

            return self.with_inputs_of(draw, perform)

        try:
            return run()
        except OtherShapes:
            if not self._program.scope.ragged:
                raise NotReplayed(scope.RAGGED_ON_HOST) from None
        search = functools.partial(self._run, self._first.case, draw)
        if draw in self._redraws or not (redraw := find_redraw(self._first, search)):
            raise NotReplayed(scope.NO_OTHER_INPUTS)
        self._redraws[draw] = redraw
        return self.attempt(draw, order, plain=plain, before=before)

    def with_inputs_of(self, draw: int, perform: Perform) -> Attempt:
        """Run the test on the inputs that a replay of this draw has."""
        return self._run(self._first.case, draw, perform, self._redraws.get(draw))

    def _repeat(
        self, recorded: Arguments, unseen: Arguments, order: Order | None, plain: bool
    ) -> Answer:
        program = self._program
        # The device keeps only the last recording, and a steered call makes another.
        is_spent = self.was_steered and not self.may_steer
        if self._recorded is not recorded or is_spent:
            program.record(recorded)
            self._recorded = recorded
        if program.steers and self.may_steer:
            self.was_steered = True
            return program.steer(unseen, plain=plain, order=order)
        return program.replay(unseen, plain=plain, order=order)
