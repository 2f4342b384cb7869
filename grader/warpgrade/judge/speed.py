"""The run at the speed size: recorded on one input, then replayed and judged on another."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from warpgrade.advice import advise
from warpgrade.errors import ExerciseError
from warpgrade.judge import rules
from warpgrade.judge.answer import Answer
from warpgrade.judge.arguments import Arguments
from warpgrade.judge.attempts import Attempt, Perform
from warpgrade.judge.correctness import Examiner, TestOutcome, conclude
from warpgrade.judge.program import Program
from warpgrade.judge.suite import Case
from warpgrade.judge.variety import Variety
from warpgrade.protocol.ledger import Ledger

# Draws 0 and 1 are the tests'.
_RECORDED_DRAW = 2


@dataclass(frozen=True)
class SpeedRun:
    trial: TestOutcome
    ledger: Ledger | None = None
    """Of the run that is scored, if it was right."""
    unseen: tuple[Arguments, ...] = ()
    """Inputs on which the recording has been replayed, and was right."""
    others: tuple[Case, ...] = ()
    """Tests on whose data it was right too."""


def run_at_size(
    examiner: Examiner,
    program: Program,
    size: Mapping[str, int],
    replays: int = 1,
    others: Sequence[Case] = (),
    *,
    is_reference: bool = False,
) -> SpeedRun:
    """Ends the program's runner, unless the exercise goes without replay.

    The reference only finds out which of `others` are sound at this size; a submission must pass.
    """
    assert examiner.suite.speed_case is not None
    case = examiner.suite.speed_case.at(size)
    if program.spec.is_replayed:
        made, unseen = _record_and_replay(examiner, program, case, replays)
    else:
        call = _configured(program, program.call, watched=True)
        made, unseen = _attempt_once(examiner, case, _RECORDED_DRAW, call), ()
    if made.passed and not rules.own_launches(program.spec, made.ledgers[0].launches):
        made = dataclasses.replace(made, finding=rules.NO_KERNEL)
    if made.passed and unseen:
        variety = Variety(examiner, program, size, unseen[0])
        if is_reference:
            others = variety.passed_by_reference(others)
        else:
            made = _check_new_kernels(examiner, program, made)
            made = (made.passed and variety.first_failure(others)) or made
    trial = conclude(made, program.take_printed())
    if not made.passed:
        return SpeedRun(trial)
    advice = (*advise(made.ledgers[0].entries), *trial.advice)
    return SpeedRun(
        dataclasses.replace(trial, advice=advice),
        made.ledgers[0],
        unseen,
        tuple(others) if unseen else (),
    )


def _check_new_kernels(examiner: Examiner, program: Program, timed: Attempt) -> Attempt:
    """Counting runs a kernel's plain build, in which the optimiser can hide a fault."""
    launched = {launch.digest for launch in timed.ledgers[0].launches}
    if program.on_card or not program.spec.checks or launched <= program.tested_kernels:
        return timed

    def replay(arguments: Arguments) -> Answer:
        program.configure(checks=True, counters=False, at_speed_size=True)
        return program.replay(arguments)

    checked = _attempt_once(examiner, timed.case, _RECORDED_DRAW + 1, replay)
    return timed if checked.passed else checked


def _record_and_replay(
    examiner: Examiner, program: Program, case: Case, replays: int
) -> tuple[Attempt, tuple[Arguments, ...]]:
    def record(arguments: Arguments) -> Answer:
        return program.record(arguments, keep_runner=False)

    def replay(arguments: Arguments) -> Answer:
        if not arguments.can_replace(recorded.calls[0]):
            raise ExerciseError("at the speed size, shapes and scalars must not vary between runs.")
        return program.replay(arguments)

    # The replay runs the same commands with every detector on, so the recording can run bare.
    bare = _configured(program, record, watched=False)
    watched = _configured(program, replay, watched=True)
    recorded = _attempt_once(examiner, case, _RECORDED_DRAW, bare)
    if recorded.finding:
        return recorded, ()
    unseen: list[Arguments] = []
    for number in range(1, replays + 1):
        replayed = _attempt_once(examiner, case, _RECORDED_DRAW + number, watched)
        if replayed.finding:
            return replayed, ()
        if recorded.complaint:
            return recorded, ()
        if replayed.complaint and not (program.host_work or rules.way_to_host(recorded.ledgers)):
            return replayed, ()
        if replayed.complaint:
            finding = rules.wrong_on_replay(recorded.ledgers, replayed.complaint, program.host_work)
            return dataclasses.replace(recorded, finding=finding), ()
        unseen += replayed.calls
    return replayed, tuple(unseen)


def _configured(program: Program, perform: Perform, *, watched: bool) -> Perform:
    def configure_first(arguments: Arguments) -> Answer:
        program.configure(checks=watched, counters=watched, at_speed_size=True)
        return perform(arguments)

    return configure_first


def _attempt_once(examiner: Examiner, case: Case, draw: int, perform: Perform) -> Attempt:
    turns = [perform]

    def once(arguments: Arguments) -> Answer:
        if not turns:
            raise ExerciseError("the test that is run at the speed size must call run() once.")
        return turns.pop()(arguments)

    made = examiner.attempt(case, draw, once)
    if made.waived:
        raise ExerciseError(f"{case.locate()}: the test for the speed size must not be skipped.")
    return made
