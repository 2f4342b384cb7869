"""Checks that the reference gets full marks on several seeds, and no advice."""

from dataclasses import dataclass

from warpgrade.advice import advise
from warpgrade.authoring.verify.grader import (
    SEED,
    Calls,
    ExerciseGrader,
    RecordingTester,
    virtual_session,
)
from warpgrade.authoring.verify.harmless import HARMLESS_FILE, Harmless
from warpgrade.authoring.verify.outputs import Shuffle, shuffles
from warpgrade.authoring.verify.verification import Verification
from warpgrade.judge import baseline
from warpgrade.judge.baseline import read_reference
from warpgrade.judge.correctness import Tester
from warpgrade.judge.evaluation import UnsoundReference, evaluate_reference, require_sound
from warpgrade.judge.harness.suite import Suite
from warpgrade.judge.outcomes import Evaluation
from warpgrade.judge.request import no_progress
from warpgrade.judge.session.program import Program
from warpgrade.sandbox import Sandbox

OTHER_SEEDS = (SEED, 2)


@dataclass(frozen=True)
class ReferenceRun:
    """What the other checks need from the reference's first run."""

    grader: ExerciseGrader
    calls: Calls
    shuffles: list[Shuffle]


def run_reference(suite: Suite, sandbox: Sandbox) -> ReferenceRun:
    """Raises `UnsoundReference` if the reference fails a test."""
    shuffled: list[Shuffle] = []

    def afterwards(program: Program) -> None:
        for seed in OTHER_SEEDS:
            outcomes = Tester(suite, seed, no_progress).run_tests(program, suite.cases)
            try:
                require_sound(suite, Evaluation(tuple(outcomes)))
            except UnsoundReference as error:
                message = f"{error} It does so with seed {seed}, not with all."
                raise UnsoundReference(message) from error
        shuffled.extend(shuffles(program, tester.calls))

    tester = RecordingTester(suite, baseline.SEED, no_progress, afterwards=afterwards)
    with virtual_session(sandbox, suite.exercise, read_reference(suite.exercise)) as session:
        reference = evaluate_reference(tester, session)
    return ReferenceRun(ExerciseGrader(suite, sandbox, reference), tester.calls, shuffled)


def check_reference(grader: ExerciseGrader, harmless: Harmless, verification: Verification) -> None:
    ledger, reference = grader.baseline.ledger, read_reference(grader.exercise)
    graded = grader.score(reference, Evaluation((), ledger=ledger), baseline.SEED)
    verification.add_correct(reference.main, graded.result, deserves_full_marks=True)
    if graded.result.status != "passed":
        verification.add("failure", f"{reference.main} misses full marks: {graded.describe()}")
    elif ledger is None or _passes_on_other_data(grader, verification):
        message = f"{reference.main} gets full marks, on {1 + len(OTHER_SEEDS)} seeds."
        verification.add("ok", message)
    advice = advise(ledger.entries) if ledger else ()
    for finding in advice:
        if finding.kind not in [entry.kind for entry in harmless.advice]:
            place = f"{reference.main}:{finding.line or 1}"
            message = f"{place} gets the advice {finding.kind}, as will all who solve it this way."
            remedy = f"If nothing could do better, say why under advice in {HARMLESS_FILE}."
            verification.add("warning", message, f"{finding.message}\n{remedy}")
    for entry in harmless.advice:
        if entry.kind not in [finding.kind for finding in advice]:
            message = f"{HARMLESS_FILE} is stale: there is no advice {entry.kind}."
            verification.add("warning", message)


def _passes_on_other_data(grader: ExerciseGrader, verification: Verification) -> bool:
    """Grade at the speed size with another seed, using the sample speed test if there is one."""
    suite = grader.suite
    hidden, sample = suite.speed_case, suite.sample_speed_case
    suite.speed_case = sample or hidden
    try:
        reference = read_reference(suite.exercise)
        graded = grader.grade(reference, Tester(suite, SEED, no_progress), cases=())
    finally:
        suite.speed_case = hidden
    if graded.result.status == "passed":
        return True
    data = f"the data of {sample.name}" if sample else f"seed {SEED}"
    message = f"At the speed size, the reference misses full marks with {data}: {graded.describe()}"
    verification.add("failure", message)
    return False
