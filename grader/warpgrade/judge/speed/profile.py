"""The run at the speed size: recorded on one input, then replayed and judged on others."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from warpgrade.advice import advise
from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents
from warpgrade.exercise.spec import Spec
from warpgrade.judge import rules
from warpgrade.judge.correctness import Tester, outcome_of
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.attempts import Attempt, Perform
from warpgrade.judge.harness.suite import Case, Suite
from warpgrade.judge.orders import in_other_orders, may_depend_on_order
from warpgrade.judge.outcomes import TestOutcome
from warpgrade.judge.session.program import Program
from warpgrade.model.peaks import Peaks, uses_tensor_cores
from warpgrade.protocol.ledger import Entry, Ledger
from warpgrade.protocol.order import Order
from warpgrade.result import PeakShare

# The correctness tests use draws 0 and 1.
_RECORDED_DRAW = 2
_OTHER_DATA_DRAW = 9
MAX_KINDS = 2
_MAX_TRIED = 4
_SIGNIFICANT_DIGITS = 3


@dataclass(frozen=True)
class SpeedRun:
    outcome: TestOutcome
    ledger: Ledger | None = None
    """The ledger that is scored, if the answer was right."""
    unseen: tuple[Arguments, ...] = ()
    """Inputs on which the recording has been replayed, and was right."""
    extra_cases: tuple[Case, ...] = ()
    """Tests whose kind of data it was also replayed on, with right answers."""


def run_at_size(
    tester: Tester,
    program: Program,
    size: Mapping[str, int],
    replays: int = 1,
    extra_cases: Sequence[Case] = (),
    *,
    is_reference: bool = False,
) -> SpeedRun:
    """Profile a program at `size`. This ends its runner, if the exercise is replayed.

    A submission must pass all `extra_cases`. The reference finds out which hold at this size.
    """
    assert tester.suite.speed_case is not None
    case = tester.suite.speed_case.at(size)
    if program.spec.is_replayed:
        attempt, unseen = _record_and_replay(tester, program, case, replays)
    else:
        call = _configured(program, program.call, checked=True)
        attempt, unseen = _attempt_once(tester, case, _RECORDED_DRAW, call), ()
    if attempt.passed and not rules.own_launches(program.spec, attempt.ledgers[0].launches):
        attempt = dataclasses.replace(attempt, finding=rules.NO_KERNEL)
    if attempt.passed and unseen and not program.on_card and may_depend_on_order(attempt):
        attempt = _check_other_orders(tester, program, attempt)
    if attempt.passed and unseen:
        extras = (_replay_other_data(tester, program, size, unseen[0], it) for it in extra_cases)
        if is_reference:
            extra_cases = _first_to_pass(extra_cases, extras)
        else:
            attempt = _check_new_kernels(tester, program, attempt)
            if attempt.passed:
                attempt = next((extra for extra in extras if extra and not extra.passed), attempt)
    outcome = outcome_of(attempt, program.take_printed())
    if not attempt.passed:
        return SpeedRun(outcome)
    advice = (*advise(attempt.ledgers[0].entries), *outcome.advice)
    outcome = dataclasses.replace(outcome, advice=advice)
    return SpeedRun(outcome, attempt.ledgers[0], unseen, tuple(extra_cases) if unseen else ())


def _check_other_orders(tester: Tester, program: Program, timed: Attempt) -> Attempt:
    """The timed run keeps the usual order, and a kernel could count on it at this size alone."""

    def replay(order: Order | None) -> Attempt:
        program.configure(checks=False, counters=False, at_speed_size=True)
        perform = functools.partial(program.replay, order=order)
        return _attempt_once(tester, timed.case, _RECORDED_DRAW + 1, perform)

    repeated = in_other_orders(timed, tester.seed, replay).attempt
    return timed if repeated.passed else repeated


def _check_new_kernels(tester: Tester, program: Program, timed: Attempt) -> Attempt:
    """Check kernels that no test ran: profiling uses the plain build, which can hide faults."""
    launched = {launch.digest for launch in timed.ledgers[0].launches}
    if program.on_card or not program.spec.checks or launched <= program.tested_kernels:
        return timed

    def replay(arguments: Arguments) -> Answer:
        program.configure(checks=True, counters=False, at_speed_size=True)
        return program.replay(arguments)

    checked = _attempt_once(tester, timed.case, _RECORDED_DRAW + 1, replay)
    return timed if checked.passed else checked


def _record_and_replay(
    tester: Tester, program: Program, case: Case, replays: int
) -> tuple[Attempt, tuple[Arguments, ...]]:
    def record(arguments: Arguments) -> Answer:
        return program.record(arguments, keep_runner=False)

    def replay(arguments: Arguments) -> Answer:
        if not arguments.can_replace(recorded.calls[0]):
            raise ExerciseError("at the speed size, shapes and scalars must not vary between runs.")
        return program.replay(arguments)

    # The replay runs the same commands with every detector on, so the recording needs none.
    bare = _configured(program, record, checked=False)
    checked = _configured(program, replay, checked=True)
    recorded = _attempt_once(tester, case, _RECORDED_DRAW, bare)
    if recorded.finding:
        return recorded, ()
    unseen: list[Arguments] = []
    for number in range(1, replays + 1):
        replayed = _attempt_once(tester, case, _RECORDED_DRAW + number, checked)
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


def _configured(program: Program, perform: Perform, *, checked: bool) -> Perform:
    def configure_first(arguments: Arguments) -> Answer:
        program.configure(checks=checked, counters=checked, at_speed_size=True)
        return perform(arguments)

    return configure_first


def _attempt_once(tester: Tester, case: Case, draw: int, perform: Perform) -> Attempt:
    turns = [perform]

    def once(arguments: Arguments) -> Answer:
        if not turns:
            raise ExerciseError("the test that is run at the speed size must call run() once.")
        return turns.pop()(arguments)

    attempt = tester.attempt(case, draw, once)
    if attempt.waived:
        raise ExerciseError(f"{case.locate()}: the test for the speed size must not be skipped.")
    return attempt


def other_kinds(suite: Suite, size: Mapping[str, int]) -> list[Case]:
    """A test for each kind of data that could be drawn at the speed size, besides the timed one."""

    def kind(case: Case) -> tuple[object, str]:
        return case.item.function, repr(case.at(size).parameters)

    timed = suite.speed_case
    assert timed is not None
    kinds = {kind(timed): timed}
    for case in suite.cases:
        if not case.sample and size.keys() <= case.parameters.keys():
            kinds.setdefault(kind(case), case)
    extra_cases = list(kinds.values())[1:]
    extra_cases.sort(key=lambda case: case.item.function is timed.item.function)
    return extra_cases[:_MAX_TRIED]


def _replay_other_data(
    tester: Tester, program: Program, size: Mapping[str, int], recorded: Arguments, case: Case
) -> Attempt | None:
    """Replay the latest recording on another test's kind of data. None if that test does not fit.

    A kernel could take a shortcut that holds only for the timed test's data, such as 8-bit counters
    where values are spread evenly.
    """

    def replay(arguments: Arguments) -> Answer:
        if not arguments.can_replace(recorded):
            raise ExerciseError("its shapes or scalars are not those of the recording.")
        program.configure(checks=False, counters=False, at_speed_size=True)
        return program.replay(arguments)

    try:
        attempt = tester.attempt(case.at(size), _OTHER_DATA_DRAW, replay)
    except ExerciseError:
        return None
    return None if attempt.waived else attempt


def _first_to_pass(cases: Sequence[Case], attempts: Iterable[Attempt | None]) -> list[Case]:
    """A test need not hold at a size not meant for it, so the reference may fail some."""
    passed: list[Case] = []
    for case, attempt in zip(cases, attempts, strict=True):
        if attempt and attempt.passed:
            passed.append(case)
        if len(passed) == MAX_KINDS or (attempt and attempt.fatal):
            break
    return passed


def useful_work(spec: Spec, arguments: Arguments) -> tuple[int, int]:
    """The bytes and the floating-point operations that the task needs; 0 if they are not stated."""
    assert spec.speed is not None
    moved = _amount("bytes", spec.speed.bytes, arguments)
    if moved is None:
        moved = sum(
            layout.nbytes * (2 if spec.arguments[name].role == "in-out" else 1)
            for name, layout in arguments.layouts.items()
        )
    return moved, _amount("flops", spec.speed.flops, arguments) or 0


def share_of_peak(
    spec: Spec, arguments: Arguments, seconds: float, peaks: Peaks, launches: Sequence[Entry] = ()
) -> PeakShare:
    """How near a time comes to the GPU's limits. Only work that the task needs is credited."""
    moved, flops = useful_work(spec, arguments)
    card_seconds = seconds * spec.devices
    return PeakShare(
        _share(moved, card_seconds * peaks.bytes_per_second),
        _share(flops, card_seconds * peaks.arithmetic(launches)),
        uses_tensor_cores(launches),
    )


def _amount(key: str, formula: str | None, arguments: Arguments) -> int | None:
    try:
        return None if formula is None else extents.evaluate(formula, arguments.sizes)
    except KeyError as error:
        raise ExerciseError(
            f'"{key}" under speed needs the size "{error.args[0]}": pass it to run() as an integer.'
        ) from error
    except ZeroDivisionError as error:
        raise ExerciseError(f'"{key}" under speed divides by zero at the speed size.') from error


def _share(needed: int, possible: float) -> float | None:
    if needed <= 0 or possible <= 0:
        return None
    return float(f"{needed / possible:.{_SIGNIFICANT_DIGITS}g}")
