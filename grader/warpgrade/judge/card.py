"""On a real card: run the same tests again, then time the submission against the reference."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence

from warpgrade.errors import GraderError
from warpgrade.findings import Fault, Finding
from warpgrade.judge import rules
from warpgrade.judge.baseline import read_reference
from warpgrade.judge.correctness import Tester
from warpgrade.judge.evaluation import UnsoundReference, require_sound
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.outcomes import Evaluation, Timed, not_evaluated
from warpgrade.judge.scope import Scope
from warpgrade.judge.session.processes import Session
from warpgrade.judge.session.program import Program
from warpgrade.judge.speed.peaks import share_of_peak
from warpgrade.judge.speed.profile import SpeedRun, run_at_size
from warpgrade.judge.speed.timing import Timer, is_exclusive, stable_times, timed_beforehand
from warpgrade.model.peaks import Peaks
from warpgrade.sandbox.gpu import card_lock
from warpgrade.submission import Submission

ROTATED_INPUTS = 2


def evaluate_on_card(
    tester: Tester,
    session: Session,
    submission: Submission | Finding,
    virtual: Evaluation,
    scope: Scope,
) -> Evaluation:
    """What passed on the virtual GPU must pass on the card too."""
    passed_any = any(outcome.passed for outcome in virtual.outcomes)
    if isinstance(submission, Finding) or virtual.fault or not passed_any:
        return virtual
    tester.progress("Waiting for the card")
    with card_lock():
        try:
            evaluation = _test_and_time(tester, session, submission, virtual, scope)
        except UnsoundReference:
            _require_good_card(tester, session, virtual, scope)
            raise
        if _passes(evaluation) < _passes(virtual):
            _require_good_card(tester, session, virtual, scope)
    tester.observer.evaluated(evaluation, None, on_card=True)
    return evaluation


def _passes(evaluation: Evaluation) -> int:
    return sum(outcome.passed for outcome in evaluation.all_outcomes)


def _require_good_card(tester: Tester, used: Session, virtual: Evaluation, scope: Scope) -> None:
    """A failure on the card alone counts only if the reference still passes there."""
    used.close()
    if tester.suite.exercise.samples_only:
        return
    tester.progress("Checking the card")
    quiet, reference = tester.for_reference(), read_reference(tester.suite.exercise)
    with Session(used.sandbox, used.setup.for_program(reference)) as session:
        program = Program(session, tester.suite.exercise.spec, _for_reference(scope))
        try:
            program.load(reference)
            outcomes = quiet.run_tests(program, [outcome.case for outcome in virtual.outcomes])
        except Fault as fault:
            raise GraderError(f"the reference does not load on the card: {fault}") from fault
    if not all(outcome.passed for outcome in outcomes):
        raise GraderError(
            "the card seems to be in a bad state: the reference solution fails tests there that "
            "it passes on the virtual GPU. Run `warpgrade doctor`."
        )


def _for_reference(scope: Scope) -> Scope:
    return dataclasses.replace(scope, launches=None)


def _test_and_time(
    tester: Tester, session: Session, submission: Submission, virtual: Evaluation, scope: Scope
) -> Evaluation:
    spec = tester.suite.exercise.spec
    has_sizes = spec.speed and spec.speed.sizes[0].cuda
    if not (has_sizes and spec.scores_speed and virtual.correct):
        return _test(tester, Program(session, spec, scope), submission, virtual)
    solution = read_reference(tester.suite.exercise)
    with Session(session.sandbox, session.setup.for_program(solution)) as own:
        # The reference goes first, so that no submission can starve it of memory.
        card = own.ready()
        # A device keeps one recording, so of several cases each is timed straight away.
        is_beforehand = is_exclusive(card) or len(virtual.timed) > 1
        reference = Program(own, spec, _for_reference(scope))
        tester.progress("Running the reference solution on the card")
        timers = list(_record_reference(tester, reference, solution, virtual.timed, is_beforehand))
        if is_beforehand:
            own.close()
        program = Program(session, spec, scope)
        tested = _test(tester, program, submission, virtual)
        if not tested.correct:
            return tested
        tester.progress("Timing on the card")
        checked = frozenset().union(*(outcome.kernels for outcome in tested.all_outcomes))
        measured: list[Timed] = []
        for timed, timer in timers:
            is_last = timed is timers[-1][0]
            measured.append(
                _time(tester, program, timer, timed, checked, Peaks.reported(card), is_last)
            )
            if not measured[-1].outcome.passed:
                break
        return dataclasses.replace(tested, timed=tuple(measured))


def _test(
    tester: Tester, program: Program, submission: Submission, virtual: Evaluation
) -> Evaluation:
    tester.progress(f"Loading {submission.main} on the card")
    try:
        program.load(submission)
    except Fault as fault:
        return not_evaluated([outcome.case for outcome in virtual.outcomes], fault.finding)
    passed = [outcome.case for outcome in virtual.outcomes if outcome.passed]
    on_card = tester.run_tests(program, passed)
    failed = {outcome.case.name: outcome for outcome in on_card if not outcome.passed}
    outcomes = tuple(failed.get(outcome.case.name, outcome) for outcome in virtual.outcomes)
    return dataclasses.replace(virtual, outcomes=outcomes)


def _run(
    tester: Tester, program: Program, timed: Timed, replays: int, *, is_last: bool
) -> SpeedRun:
    case = tester.suite.timed[timed.number]
    assert case.sizes.cuda
    return run_at_size(
        tester,
        program,
        case.case,
        case.sizes.cuda,
        timed.extra_cases,
        replays=replays,
        is_last=is_last,
    )


def _record_reference(
    tester: Tester,
    program: Program,
    reference: Submission,
    cases: Sequence[Timed],
    is_beforehand: bool,
) -> Iterator[tuple[Timed, Timer]]:
    """Each case comes with only the `extra_cases` that the reference passes at the card's size."""

    def time(arguments: Arguments | None) -> float:
        try:
            return program.time(arguments)
        except Fault as fault:
            raise GraderError(f"the reference could not be timed: {fault}") from fault

    def on_own_inputs(run: SpeedRun) -> Timer:
        """A recording fits no other inputs, where its shapes or its launches depend on the data."""

        def timer(arguments: Arguments | None) -> float:
            fits = not arguments or (arguments.can_replace(run.unseen[0]) and not program.steers)
            return time(arguments if fits else run.unseen[0])

        return timer

    try:
        program.load(reference)
        for timed in cases:
            run = _run(tester, program, timed, 1, is_last=timed is cases[-1])
            require_sound(tester.suite, Evaluation((run.outcome,)))
            timer = timed_beforehand(time, run.unseen) if is_beforehand else on_own_inputs(run)
            yield dataclasses.replace(timed, extra_cases=run.extra_cases), timer
    except Fault as fault:
        require_sound(tester.suite, Evaluation((), fault=fault.finding))


def _time(
    tester: Tester,
    program: Program,
    reference: Timer,
    timed: Timed,
    checked: Collection[str],
    peaks: Peaks,
    is_last: bool,
) -> Timed:
    run = _run(tester, program, timed, ROTATED_INPUTS, is_last=is_last)
    if run.ledger is None:
        return dataclasses.replace(timed, outcome=run.outcome)
    try:
        for launch in run.ledger.launches:
            if program.spec.checks and not rules.is_checked(launch, checked):
                raise Fault(rules.unchecked_kernel(launch))
        repeats = range(tester.observer.timings)
        times = [stable_times(program.time, reference, run.unseen) for _ in repeats]
    except Fault as fault:
        failed = dataclasses.replace(run.outcome, finding=fault.finding)
        return dataclasses.replace(timed, outcome=failed)
    return dataclasses.replace(
        timed,
        measured_ratios=tuple(own / other for own, other in times),
        share_of_peak=share_of_peak(
            program.spec, run.unseen[0], times[0][0], peaks, run.ledger.launches
        ),
    )
