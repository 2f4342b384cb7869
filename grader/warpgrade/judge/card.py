"""On a real card: run the same tests again, then time the submission against the reference."""

import dataclasses
from collections.abc import Mapping, Sequence

from warpgrade.errors import GraderError
from warpgrade.findings import Fault, Finding
from warpgrade.judge import rules
from warpgrade.judge.baseline import read_reference
from warpgrade.judge.correctness import Tester
from warpgrade.judge.evaluation import UnsoundReference, require_sound
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.suite import Case
from warpgrade.judge.outcomes import Evaluation, not_evaluated
from warpgrade.judge.session.processes import Session
from warpgrade.judge.session.program import Program
from warpgrade.judge.speed.profile import SpeedRun, run_at_size, share_of_peak
from warpgrade.judge.speed.timing import Timer, is_exclusive, stable_times, timed_beforehand
from warpgrade.model.peaks import Peaks
from warpgrade.sandbox.gpu import card_lock
from warpgrade.submission import Submission

ROTATED_INPUTS = 2


def evaluate_on_card(
    tester: Tester, session: Session, submission: Submission | Finding, virtual: Evaluation
) -> Evaluation:
    """What passed on the virtual GPU must pass on the card too."""
    passed_any = any(outcome.passed for outcome in virtual.outcomes)
    if isinstance(submission, Finding) or virtual.fault or not passed_any:
        return virtual
    spec = tester.suite.exercise.spec
    size = spec.speed.size.cuda if spec.speed and spec.tiers and virtual.correct else None
    tester.progress("Waiting for the card")
    with card_lock():
        try:
            evaluation = _test_and_time(tester, session, submission, virtual, size)
        except UnsoundReference:
            _require_good_card(tester, session, virtual)
            raise
        if _passes(evaluation) < _passes(virtual):
            _require_good_card(tester, session, virtual)
    tester.observer.evaluated(evaluation, None, on_card=True)
    return evaluation


def _passes(evaluation: Evaluation) -> int:
    return sum(outcome.passed for outcome in evaluation.all_outcomes)


def _require_good_card(tester: Tester, used: Session, virtual: Evaluation) -> None:
    """A failure on the card alone counts only if the reference still passes there."""
    used.close()
    if tester.suite.exercise.samples_only:
        return
    tester.progress("Checking the card")
    quiet, reference = tester.for_reference(), read_reference(tester.suite.exercise)
    with Session(used.sandbox, used.setup.for_program(reference)) as session:
        program = Program(session, tester.suite.exercise.spec)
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


def _test_and_time(
    tester: Tester,
    session: Session,
    submission: Submission,
    virtual: Evaluation,
    size: Mapping[str, int] | None,
) -> Evaluation:
    spec = tester.suite.exercise.spec
    if size is None:
        return _test(tester, Program(session, spec), submission, virtual)
    solution = read_reference(tester.suite.exercise)
    with Session(session.sandbox, session.setup.for_program(solution)) as own:
        # The reference goes first, so that no submission can starve it of memory.
        card = own.ready()
        reference, run = _record_reference(tester, own, solution, size, virtual.extra_cases)
        if is_exclusive(card):
            reference = timed_beforehand(reference, run.unseen)
            own.close()
        program = Program(session, spec)
        virtual = dataclasses.replace(virtual, extra_cases=run.extra_cases)
        tested = _test(tester, program, submission, virtual)
        if not tested.correct:
            return tested
        return _time(tester, program, reference, size, tested, Peaks.reported(card))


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


def _record_reference(
    tester: Tester,
    session: Session,
    reference: Submission,
    size: Mapping[str, int],
    extra_cases: Sequence[Case],
) -> tuple[Timer, SpeedRun]:
    """The returned run's `extra_cases` are the tests that the reference passes at this size."""
    tester.progress("Running the reference solution on the card")
    program = Program(session, tester.suite.exercise.spec)
    try:
        program.load(reference)
        run = run_at_size(tester, program, size, extra_cases=extra_cases, is_reference=True)
        evaluation = Evaluation((run.outcome,))
    except Fault as fault:
        evaluation = Evaluation((), fault=fault.finding)
    require_sound(tester.suite, evaluation)

    def time(arguments: Arguments | None) -> float:
        try:
            return program.time(arguments)
        except Fault as fault:
            raise GraderError(f"the reference could not be timed: {fault}") from fault

    return time, run


def _time(
    tester: Tester,
    program: Program,
    reference: Timer,
    size: Mapping[str, int],
    tested: Evaluation,
    peaks: Peaks,
) -> Evaluation:
    tester.progress("Timing on the card")
    run = run_at_size(tester, program, size, ROTATED_INPUTS, tested.extra_cases)
    if run.ledger is None:
        return dataclasses.replace(tested, speed_outcome=run.outcome)
    checked = frozenset().union(*(outcome.kernels for outcome in tested.all_outcomes))
    try:
        for launch in run.ledger.launches:
            if program.spec.checks and not rules.is_checked(launch, checked):
                raise Fault(rules.unchecked_kernel(launch))
        repeats = range(tester.observer.timings)
        times = [stable_times(program.time, reference, run.unseen) for _ in repeats]
    except Fault as fault:
        failed = dataclasses.replace(run.outcome, finding=fault.finding)
        return dataclasses.replace(tested, speed_outcome=failed)
    return dataclasses.replace(
        tested,
        measured_ratios=tuple(own / other for own, other in times),
        share_of_peak=share_of_peak(
            program.spec, run.unseen[0], times[0][0], peaks, run.ledger.launches
        ),
    )
