"""The reference gets full marks on several seeds, and no advice."""

from dataclasses import dataclass

from warpgrade.advice import advise
from warpgrade.authoring.verify.harmless import HARMLESS_FILE, Harmless
from warpgrade.authoring.verify.orders import Shuffle, shuffles
from warpgrade.authoring.verify.rig import SEED, Rig, virtual_session
from warpgrade.authoring.verify.testers import Calls, Recording
from warpgrade.authoring.verify.verification import Rung, Verification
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
class Groundwork:
    """What one run of the reference gives all the other checks."""

    rig: Rig
    calls: Calls
    shuffles: list[Shuffle]


def run_reference(suite: Suite, sandbox: Sandbox) -> Groundwork:
    """Raises `UnsoundReference` if it fails a test."""
    shuffled: list[Shuffle] = []

    def afterwards(program: Program) -> None:
        for seed in OTHER_SEEDS:
            outcomes = Tester(suite, seed, no_progress).run_tests(program, suite.cases)
            try:
                require_sound(suite, Evaluation(tuple(outcomes)))
            except UnsoundReference as error:
                raise UnsoundReference(
                    f"{error} It does so with seed {seed}, not with all."
                ) from error
        shuffled.extend(shuffles(program, tester.calls))

    tester = Recording(suite, baseline.SEED, no_progress, afterwards=afterwards)
    with virtual_session(sandbox, suite.exercise, read_reference(suite.exercise)) as session:
        found = evaluate_reference(tester, session)
    return Groundwork(Rig(suite, sandbox, found), tester.calls, shuffled)


def check_reference(rig: Rig, harmless: Harmless, found: Verification) -> None:
    ledger, reference = rig.baseline.ledger, read_reference(rig.suite.exercise)
    graded = rig.score(reference, Evaluation((), ledger=ledger), baseline.SEED)
    found.ladder.append(Rung(reference.main, graded.result, deserves_full_marks=True))
    if graded.result.status != "passed":
        found.add("failure", f"{reference.main} misses full marks: {graded.describe()}")
    elif ledger is None or _holds_on_other_data(rig, found):
        found.add("ok", f"{reference.main} gets full marks, on {1 + len(OTHER_SEEDS)} seeds.")
    advice = advise(ledger.entries) if ledger else ()
    for remark in advice:
        if remark.kind not in [entry.kind for entry in harmless.advice]:
            place = f"{reference.main}:{remark.line or 1}"
            message = f"{place} gets the advice {remark.kind}, as will all who solve it this way."
            remedy = f"If nothing could do better, say why under advice in {HARMLESS_FILE}."
            found.add("warning", message, f"{remark.message}\n{remedy}")
    for entry in harmless.advice:
        if entry.kind not in [remark.kind for remark in advice]:
            found.add("warning", f"{HARMLESS_FILE} is stale: there is no advice {entry.kind}.")


def _holds_on_other_data(rig: Rig, found: Verification) -> bool:
    """The speed size again, on another seed. A student pack's own test serves, if there is one."""
    suite = rig.suite
    hidden, sample = suite.speed_case, suite.sample_speed_case
    suite.speed_case = sample or hidden
    try:
        graded = rig.grade(
            read_reference(suite.exercise), Tester(suite, SEED, no_progress), cases=()
        )
    finally:
        suite.speed_case = hidden
    if graded.result.status == "passed":
        return True
    data = f"the data of {sample.name}" if sample else f"seed {SEED}"
    message = f"At the speed size, the reference misses full marks with {data}: {graded.describe()}"
    found.add("failure", message)
    return False
