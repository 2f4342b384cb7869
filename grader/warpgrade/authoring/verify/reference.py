"""Checks that the reference gets full marks on several seeds, and no advice."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from warpgrade.advice import advise
from warpgrade.authoring.verify.grader import (
    SEED,
    Calls,
    ExerciseGrader,
    Graded,
    PartGrader,
    RecordingTester,
    virtual_session,
)
from warpgrade.authoring.verify.harmless import HARMLESS_FILE, Harmless
from warpgrade.authoring.verify.host_answer import passes_on_host
from warpgrade.authoring.verify.outputs import Shuffle, shuffles
from warpgrade.authoring.verify.verification import Verification
from warpgrade.judge import baseline
from warpgrade.judge.baseline import read_reference
from warpgrade.judge.correctness import Tester
from warpgrade.judge.evaluation import UnsoundReference, evaluate_reference, require_sound
from warpgrade.judge.harness.suite import Suite
from warpgrade.judge.outcomes import Evaluation, TestOutcome, Timed
from warpgrade.judge.request import no_progress
from warpgrade.judge.session.program import Program
from warpgrade.sandbox import Sandbox
from warpgrade.submission import Submission

OTHER_SEEDS = (SEED, 2)


@dataclass(frozen=True)
class ReferenceRun:
    """What the other checks need from the reference's runs of one part."""

    grader: PartGrader
    calls: Calls
    shuffles: list[Shuffle]
    outcomes: list[TestOutcome]
    """On the other seeds."""
    host_passes: bool
    """Whether an answer that is computed on the host passes the tests."""


def run_reference(suite: Suite, sandbox: Sandbox) -> ReferenceRun:
    """Raises `UnsoundReference` if the reference fails a test."""
    shuffled: list[Shuffle] = []
    outcomes: list[TestOutcome] = []
    host_passes = False

    def afterwards(program: Program) -> None:
        nonlocal host_passes
        # Whether the returned value counts is settled only once the reference has run.
        tried = program.scope
        program.scope = dataclasses.replace(tried, returned=tried.returned and program.returns_data)
        outcomes.clear()
        for seed in OTHER_SEEDS:
            outcomes.extend(Tester(suite, seed, no_progress).run_tests(program, suite.cases))
            try:
                require_sound(suite, Evaluation(tuple(outcomes)))
            except UnsoundReference as error:
                message = f"{error} It does so with seed {seed}, not with all."
                raise UnsoundReference(message) from error
        shuffled[:] = shuffles(program, tester.calls)
        host_passes = program.spec.is_replayed and passes_on_host(suite, sandbox, program)
        program.scope = tried

    tester = RecordingTester(suite, baseline.SEED, no_progress, afterwards=afterwards)
    with virtual_session(sandbox, suite.exercise, read_reference(suite.exercise)) as session:
        grader = PartGrader(suite, sandbox, evaluate_reference(tester, session))
    return ReferenceRun(grader, tester.calls, shuffled, outcomes, host_passes)


def check_reference(
    grader: ExerciseGrader,
    runs: Sequence[ReferenceRun],
    harmless: Harmless,
    verification: Verification,
) -> None:
    reference = read_reference(grader.exercise)
    graded = grader.join(reference, [_as_baseline(part, reference) for part in grader.parts])
    verification.add_correct(reference.main, graded.result, deserves_full_marks=True)
    if graded.result.status != "passed":
        verification.add("failure", f"{reference.main} misses full marks: {graded.describe()}")
    elif all(_passes_on_other_data(run, reference, verification) for run in runs):
        message = f"{reference.main} gets full marks, on {1 + len(OTHER_SEEDS)} seeds."
        verification.add("ok", message)
    ledgers = (each.ledger for part in grader.parts for each in part.baseline.timed)
    advice = {(it.kind, it.file, it.line): it for each in ledgers for it in advise(each.entries)}
    advice = {key: it for key, it in advice.items() if it.file not in reference.harness.drivers}
    for finding in advice.values():
        if finding.kind not in [entry.kind for entry in harmless.advice]:
            place = f"{reference.main}:{finding.line or 1}"
            message = f"{place} gets the advice {finding.kind}, as will all who solve it this way."
            remedy = f"If nothing could do better, say why under advice in {HARMLESS_FILE}."
            verification.add("warning", message, f"{finding.message}\n{remedy}")
    for entry in harmless.advice:
        if entry.kind not in [finding.kind for finding in advice.values()]:
            message = f"{HARMLESS_FILE} is stale: there is no advice {entry.kind}."
            verification.add("warning", message)


def _as_baseline(part: PartGrader, reference: Submission) -> Graded:
    timed = (
        Timed(each.number, TestOutcome(part.suite.timed[each.number].case), each.ledger)
        for each in part.baseline.timed
    )
    return part.score(reference, Evaluation((), tuple(timed)), baseline.SEED)


def _passes_on_other_data(
    run: ReferenceRun, reference: Submission, verification: Verification
) -> bool:
    """Grade at the speed size with another seed, using the sample speed test if there is one."""
    grader, suite = run.grader, run.grader.suite
    counted = {each.number for each in grader.baseline.timed}
    for name in dict.fromkeys(it.case.name for n, it in enumerate(suite.timed) if n not in counted):
        verification.add(
            "warning", f"{name} is not timed, since the reference fails it at that size."
        )
    if not (hidden := suite.timed):
        return True
    # Of several timed tests, it is not known which sample goes with which.
    tests = {each.case.name for each in (*hidden, *suite.timed_samples)}
    samples = suite.timed_samples if len(tests) == 2 else []
    suite.timed = samples or hidden
    try:
        graded = grader.grade(reference, Tester(suite, SEED, no_progress), cases=())
    finally:
        suite.timed = hidden
    run.outcomes.extend(graded.outcomes)
    if graded.result.status == "passed":
        return True
    data = f"the data of {samples[0].case.name}" if samples else f"seed {SEED}"
    message = f"At the speed size, the reference misses full marks with {data}: {graded.describe()}"
    verification.add("failure", message)
    return False
