"""Puts a program through an exercise on the virtual GPU."""

import contextlib
import dataclasses
from collections.abc import Collection, Iterator, Sequence

from warpgrade.errors import ExerciseError
from warpgrade.exercise.spec import Spec
from warpgrade.findings import Fault, Finding
from warpgrade.judge import rules
from warpgrade.judge.baseline import Baseline, TimedReference, read_reference
from warpgrade.judge.correctness import Tester
from warpgrade.judge.harness.suite import Case, Suite
from warpgrade.judge.outcomes import Evaluation, TestOutcome, Timed, not_evaluated
from warpgrade.judge.scope import FIXED_INPUTS, TIMED, Scope, scopes_to_try
from warpgrade.judge.session.processes import Session
from warpgrade.judge.session.program import Program
from warpgrade.judge.speed.peaks import share_of_peak, useful_work
from warpgrade.judge.speed.profile import other_kinds, run_at_size
from warpgrade.model.cards import load_card
from warpgrade.model.peaks import Peaks, cpu_gain
from warpgrade.runner.frontends.availability import language_of
from warpgrade.submission import Submission


class UnsoundReference(ExerciseError):
    """The reference does not pass the tests."""


def evaluate(
    tester: Tester,
    session: Session,
    submission: Submission | Finding,
    baseline: Baseline | None,
    cases: Sequence[Case] | None = None,
    *,
    explain: bool = False,
    scope: Scope | None = None,
) -> Evaluation:
    """The reference has a `scope` and no `baseline`. `cases` defaults to all tests that count.

    With `explain`, a wrong output is traced to its line, which takes several replays.
    """
    suite, spec = tester.suite, tester.suite.exercise.spec
    if cases is None:
        cases = [case for case in suite.cases if not baseline or case.name in baseline.tests]
    if isinstance(submission, Finding):
        return not_evaluated(cases, submission)
    program = Program(session, spec, baseline.scope if baseline else scope)
    found = _run_tests(tester, program, submission, cases)
    if found.correct and spec.speed:
        found = dataclasses.replace(found, timed=tuple(_time_each(tester, program, baseline)))
    elif spec.takes_arrays:
        found = _require_a_kernel(spec, found)
    if spec.takes_arrays or found.timed:
        found = _require_features(spec, found, submission)
    found = dataclasses.replace(found, returns_data=program.returns_data)
    tester.observer.evaluated(found, baseline.ledger if baseline else None, on_card=False)
    return with_explanation(tester, found, program) if explain else found


def with_explanation(tester: Tester, found: Evaluation, program: Program | None) -> Evaluation:
    if found.correct:
        return found
    # Imported late, so that a right answer does not wait for it.
    from warpgrade.judge.explain.explanation import explained

    return explained(found, tester.suite.exercise.spec, program)


def _run_tests(
    tester: Tester, program: Program, submission: Submission, cases: Sequence[Case]
) -> Evaluation:
    tester.progress(f"Loading {submission.main}")
    try:
        program.load(submission)
    except Fault as fault:
        return not_evaluated(cases, fault.finding, program.take_printed())
    printed = program.take_printed()
    outcomes = tester.run_tests(program, cases)
    return Evaluation(tuple(_noting_fixed_inputs(tester, program, outcomes)), printed=printed)


def _noting_fixed_inputs(
    tester: Tester, program: Program, outcomes: list[TestOutcome]
) -> list[TestOutcome]:
    """One test with new inputs is enough to catch an answer from the host. Samples need none."""
    is_whole = (
        all(outcome.passed for outcome in outcomes) and not tester.suite.exercise.samples_only
    )
    if program.has_new_inputs or not (program.is_replayed and is_whole):
        return outcomes
    return [
        dataclasses.replace(it, not_replayed=it.not_replayed or FIXED_INPUTS) for it in outcomes
    ]


def _time_each(tester: Tester, program: Program, baseline: Baseline | None) -> Iterator[Timed]:
    """The reference finds out which cases count: it may fail any marked test but the first."""
    tester.progress("Counting and modelling at the speed size")
    known = {each.number: each.extra_cases for each in baseline.timed} if baseline else None
    numbers = [n for n in range(len(tester.suite.timed)) if known is None or n in known]
    for number in numbers:
        is_optional = (
            known is None and tester.suite.timed[number].case is not tester.suite.timed[0].case
        )
        with contextlib.suppress(*[ExerciseError] * is_optional):
            timed = _time(
                tester, program, number, known[number] if known else None, number == numbers[-1]
            )
            if timed.outcome.passed or not is_optional:
                yield timed
            if not timed.outcome.passed:
                return


def _time(
    tester: Tester, program: Program, number: int, kinds: Collection[str] | None, is_last: bool
) -> Timed:
    spec, timed = program.spec, tester.suite.timed[number]
    size = timed.sizes.virtual
    extras = other_kinds(tester.suite, timed.case, size)
    extras = [case for case in extras if kinds is None or case.name in kinds]
    run = run_at_size(tester, program, timed.case, size, extras, is_last=is_last)
    found = Timed(number, run.outcome, run.ledger, run.extra_cases)
    # With nothing replayed the data starts on the host, so the bus is the limit, not the GPU.
    if not (run.ledger and run.unseen and spec.outputs and spec.speed):
        return found
    card, seconds = load_card(spec.card), run.ledger.modelled_seconds
    share = share_of_peak(spec, run.unseen[0], seconds, Peaks.modelled(card), run.ledger.launches)
    work = useful_work(spec, run.unseen[0])
    gain = cpu_gain(*work, seconds, card) if spec.speed.cpu_gain else None
    return dataclasses.replace(found, share_of_peak=share, cpu_gain=gain)


def _require_a_kernel(spec: Spec, found: Evaluation) -> Evaluation:
    """Passing a test without a launch is fine at some sizes, but not at all of them."""
    earned = any(outcome.passed for outcome in found.outcomes)
    if earned and not any(
        rules.own_launches(spec, outcome.launches) or outcome.finding for outcome in found.outcomes
    ):
        return dataclasses.replace(found, fault=rules.NO_KERNEL)
    return found


def _require_features(spec: Spec, found: Evaluation, submission: Submission) -> Evaluation:
    """Skipped after a finding, which leaves no record of the launches and says more anyway."""
    outcomes = found.all_outcomes
    earned = any(outcome.passed for outcome in outcomes)
    if found.fault or not earned or any(outcome.finding for outcome in found.outcomes):
        return found
    launches = [launch for outcome in outcomes for launch in outcome.launches]
    counted = found.ledger.launches if found.ledger else ()
    language = language_of(submission.program_files, submission.main)
    return dataclasses.replace(
        found, fault=rules.missing_feature(spec, launches, counted, language)
    )


def evaluate_reference(tester: Tester, session: Session) -> Baseline:
    """Raises `UnsoundReference`, so that a broken test never becomes a student's zero.

    The session is closed afterwards.
    """
    suite = tester.suite
    tester.progress("Running the reference solution, which is done only once")
    reference, host_work = read_reference(suite.exercise), ""
    for turn, scope in enumerate(scopes_to_try(suite.exercise.spec)):
        with Session(session.sandbox, session.setup) if turn else session as own:
            found = evaluate(tester.for_reference(), own, reference, None, scope=scope)
        findings = (outcome.finding for outcome in found.all_outcomes)
        rule = next((it for it in findings if it and it.kind == "rule"), None)
        if not rule:
            break
        host_work = host_work or f"{reference.main}:{rule.line or 1}: {rule.message}"
    require_sound(suite, found)
    if not found.outcomes:
        raise ExerciseError(f"{suite.exercise.hidden_tests}:1: every test is skipped.")
    launches = {outcome.case.name: len(outcome.launches) for outcome in found.outcomes}
    launches[TIMED] = max((len(each.outcome.launches) for each in found.timed), default=0)
    return Baseline(
        tuple(outcome.case.name for outcome in found.outcomes),
        tuple(
            TimedReference(each.number, each.ledger, tuple(case.name for case in each.extra_cases))
            for each in found.timed
            if each.ledger
        ),
        dataclasses.replace(
            scope, returned=scope.returned and found.returns_data, launches=launches
        ),
        "" if scope.host_steers else host_work,
    )


def require_sound(suite: Suite, reference: Evaluation) -> None:
    if reference.correct:
        return
    failed = next((outcome for outcome in reference.all_outcomes if not outcome.passed), None)
    if finding := reference.fault or (failed and failed.finding):
        raise UnsoundReference(
            f"{suite.exercise.reference}:{finding.line or 1}: the reference solution has a "
            f"finding, {finding.kind}: {finding.message}"
        )
    assert failed is not None
    raise UnsoundReference(
        f"{failed.case.locate()}: the reference solution fails {failed.case.name}, so one of "
        f"the two is wrong. {failed.complaint}"
    )
