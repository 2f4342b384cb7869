"""The run at the speed size: recorded on one input, then replayed and judged on others."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from warpgrade.advice import advise
from warpgrade.errors import ExerciseError
from warpgrade.judge import rules, scope
from warpgrade.judge.correctness import Tester, outcome_of, why_not_whole
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.attempts import Attempt, Perform
from warpgrade.judge.harness.draws import Redraw
from warpgrade.judge.harness.suite import Case, Suite
from warpgrade.judge.orders import in_other_orders, may_depend_on_order
from warpgrade.judge.outcomes import TestOutcome
from warpgrade.judge.replay.replays import NotReplayed, Replays
from warpgrade.judge.session.program import Program
from warpgrade.protocol.ledger import Ledger

# The correctness tests use draws 0 and 1.
_RECORDED_DRAW = 2
_OTHER_DATA_DRAW = 9
MAX_KINDS = 2
_MAX_TRIED = 4
_BARE = {"checks": False, "counters": False}
_CHECKED = {"checks": True, "counters": False}
_COUNTED = {"checks": True, "counters": True}


@dataclass(frozen=True)
class SpeedRun:
    outcome: TestOutcome
    ledger: Ledger | None = None
    """The ledger that is scored, if the answer was right."""
    unseen: tuple[Arguments, ...] = ()
    """Inputs on which the device's latest recording has been run, and was right."""
    extra_cases: tuple[Case, ...] = ()
    """Tests whose kind of data it was also replayed on, with right answers."""


def run_at_size(
    tester: Tester,
    program: Program,
    case: Case,
    size: Mapping[str, int],
    extra_cases: Sequence[Case] = (),
    *,
    replays: int = 1,
    is_last: bool = True,
) -> SpeedRun:
    """Profile a program on one test at `size`. The last such run may end its runner.

    A submission must pass all `extra_cases`. The reference finds out which hold at this size.
    """
    program.test = scope.TIMED
    run = _Profiler(tester, program, case.at(size), size)
    attempt = run.record_and_replay(replays, is_last) if program.is_replayed else run.call()
    if attempt.passed and not rules.own_launches(program.spec, attempt.ledgers[0].launches):
        attempt = dataclasses.replace(attempt, finding=rules.NO_KERNEL)
    if attempt.passed and run.replays:
        attempt, extra_cases = run.check_further(attempt, extra_cases)
    reason = attempt.not_replayed or why_not_whole(program)
    outcome = outcome_of(dataclasses.replace(attempt, not_replayed=reason), program.take_printed())
    if not attempt.passed:
        return SpeedRun(outcome)
    advice = (*advise(attempt.ledgers[0].entries), *outcome.advice)
    outcome = dataclasses.replace(outcome, advice=advice)
    return SpeedRun(
        outcome, attempt.ledgers[0], run.unseen, tuple(extra_cases if run.replays else ())
    )


class _Profiler:
    def __init__(
        self, tester: Tester, program: Program, case: Case, size: Mapping[str, int]
    ) -> None:
        self._tester, self._program, self._case, self._size = tester, program, case, size
        self.replays: Replays | None = None
        self.unseen: tuple[Arguments, ...] = ()

    def call(self) -> Attempt:
        return self._once(
            self._case, _RECORDED_DRAW, self._configured(self._program.call, _COUNTED)
        )

    def record_and_replay(self, count: int, is_last: bool) -> Attempt:
        program = self._program
        # The replay runs the same commands with every detector on, so the recording needs none.
        recorded = self._once(self._case, _RECORDED_DRAW, self._configured(program.record, _BARE))
        if recorded.finding:
            return recorded
        cause, round_trip = program.work_on_host(), program.round_trip()
        if is_last and not program.steers:
            program.end_runner()
        replays, checked = Replays(self._once, program, recorded), self._settings(_COUNTED)
        for draw in range(_RECORDED_DRAW + 1, _RECORDED_DRAW + 1 + count):
            try:
                replayed = replays.attempt(draw, before=checked)
            except NotReplayed as reason:
                if round_trip and recorded.passed:
                    return dataclasses.replace(recorded, finding=round_trip)
                return self._on_own_inputs(recorded, str(reason))
            if recorded.complaint and not replayed.finding:
                return recorded
            is_suspect = not program.steers and (cause or rules.way_to_host(recorded.ledgers))
            if replayed.complaint and is_suspect:
                finding = rules.wrong_on_replay(recorded.ledgers, replayed.complaint, cause)
                return dataclasses.replace(recorded, finding=finding)
            if not replayed.passed:
                return replayed
            self.unseen = replayed.calls if program.steers else self.unseen + replayed.calls
        self.replays = replays
        return replayed

    def check_further(
        self, timed: Attempt, extra_cases: Sequence[Case]
    ) -> tuple[Attempt, Sequence[Case]]:
        """The first failure or else `timed`, and the extra cases that hold."""
        program, is_reference = self._program, self._program.scope.launches is None
        attempt = self._in_other_orders(timed)
        if attempt.passed and not is_reference:
            attempt = self._with_new_kernels_checked(timed)
        if not attempt.passed:
            return attempt, ()
        extras = map(self._on_other_data, extra_cases)
        if is_reference:
            extra_cases = _first_to_pass(extra_cases, extras)
        elif failed := next((extra for extra in extras if extra and not extra.passed), None):
            return failed, ()
        if program.steers and program.on_card and extra_cases and self.replays:
            # What is timed is the latest recording, and that is now of other data.
            timed = self.replays.attempt(_OTHER_DATA_DRAW + 1, before=self._settings(_COUNTED))
            self.unseen = timed.calls
        return timed, extra_cases

    def _on_own_inputs(self, recorded: Attempt, reason: str) -> Attempt:
        replayed = self._once(
            self._case, _RECORDED_DRAW, self._configured(self._program.replay, _COUNTED)
        )
        self.unseen = recorded.calls
        return dataclasses.replace(replayed, not_replayed=reason)

    def _in_other_orders(self, timed: Attempt) -> Attempt:
        """The timed run keeps the usual order, which a kernel could count on at this size."""
        assert self.replays
        if self._program.on_card or not may_depend_on_order(timed):
            return timed
        bare = self._settings(_BARE)
        replay = functools.partial(self.replays.attempt, _RECORDED_DRAW + 1, before=bare)
        repeated = in_other_orders(timed, self._tester.seed, replay).attempt
        return timed if repeated.passed else repeated

    def _with_new_kernels_checked(self, timed: Attempt) -> Attempt:
        """Check kernels that no test ran: profiling uses the plain build, which can hide faults."""
        assert self.replays
        program, launched = self._program, {launch.digest for launch in timed.ledgers[0].launches}
        if program.on_card or not program.spec.checks or launched <= program.tested_kernels:
            return timed
        checked = self.replays.attempt(_RECORDED_DRAW + 1, before=self._settings(_CHECKED))
        return timed if checked.passed else checked

    def _on_other_data(self, case: Case) -> Attempt | None:
        """Replay the recording on another test's kind of data. None if that test does not fit.

        A kernel could take a shortcut that holds only for the timed test's data, such as 8-bit
        counters where values are spread evenly.
        """
        program = self._program

        def replay(arguments: Arguments) -> Answer:
            if not arguments.can_replace(self.unseen[0]):
                raise ExerciseError("its shapes or scalars are not those of the recording.")
            self._settings(_BARE)()
            return (program.steer if program.steers else program.replay)(arguments)

        try:
            attempt = self._tester.attempt(case.at(self._size), _OTHER_DATA_DRAW, replay)
        except ExerciseError:
            return None
        return None if attempt.waived else attempt

    def _settings(self, mode: Mapping[str, bool]) -> Callable[[], None]:
        return functools.partial(self._program.configure, **mode, at_speed_size=True)

    def _configured(self, perform: Perform, mode: Mapping[str, bool]) -> Perform:
        def configure_first(arguments: Arguments) -> Answer:
            self._settings(mode)()
            return perform(arguments)

        return configure_first

    def _once(
        self, case: Case, draw: int, perform: Perform, redraw: Redraw | None = None
    ) -> Attempt:
        turns = [perform]

        def once(arguments: Arguments) -> Answer:
            if not turns:
                raise ExerciseError("the test that is run at the speed size must call run() once.")
            return turns.pop()(arguments)

        attempt = self._tester.attempt(case, draw, once, redraw)
        if attempt.waived:
            raise ExerciseError(
                f"{case.locate()}: the test for the speed size must not be skipped."
            )
        return attempt


def other_kinds(suite: Suite, timed: Case, size: Mapping[str, int]) -> list[Case]:
    """A test for each kind of data that could be drawn at the speed size, besides the timed one."""

    def kind(case: Case) -> tuple[object, str]:
        return case.item.function, repr(case.at(size).parameters)

    kinds = {kind(timed): timed}
    for case in suite.cases:
        if not case.sample and size.keys() <= case.parameters.keys():
            kinds.setdefault(kind(case), case)
    extra_cases = list(kinds.values())[1:]
    extra_cases.sort(key=lambda case: case.item.function is timed.item.function)
    return extra_cases[:_MAX_TRIED]


def _first_to_pass(cases: Sequence[Case], attempts: Iterable[Attempt | None]) -> list[Case]:
    """A test need not hold at a size not meant for it, so the reference may fail some."""
    passed: list[Case] = []
    for case, attempt in zip(cases, attempts, strict=True):
        if attempt and attempt.passed:
            passed.append(case)
        if len(passed) == MAX_KINDS or (attempt and attempt.fatal):
            break
    return passed
