"""A submission put through an exercise on one session: the answers, then the speed size."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from warpgrade.errors import ExerciseError
from warpgrade.exercise.spec import Spec
from warpgrade.findings import Fault, Finding
from warpgrade.judge import requirements, rules
from warpgrade.judge.baseline import Baseline
from warpgrade.judge.correctness import Examiner, TestOutcome
from warpgrade.judge.peak import share_of_peak, useful_work
from warpgrade.judge.program import Program
from warpgrade.judge.session.processes import Session
from warpgrade.judge.speed import run_at_size
from warpgrade.judge.suite import Case, Suite
from warpgrade.judge.variety import other_kinds
from warpgrade.model.cards import load_card
from warpgrade.model.cpu_gain import CpuGain, cpu_gain
from warpgrade.model.peaks import Peaks
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import PeakShare
from warpgrade.submission import Submission, read_submission


class UnsoundReference(ExerciseError):
    """The reference does not pass the tests."""


@dataclass(frozen=True)
class Examination:
    trials: tuple[TestOutcome, ...]
    """The tests that share the correctness points."""
    speed_trial: TestOutcome | None = None
    ledger: Ledger | None = None
    """At the virtual speed size."""
    measured_ratios: tuple[float, ...] = ()
    """On a card. The first one scores."""
    fault: Finding | None = None
    """One that belongs to no test, such as a file that does not load."""
    printed: str = ""
    """While it was imported."""
    others: tuple[Case, ...] = ()
    """Tests on whose data the work at the speed size was right too."""
    share_of_peak: PeakShare = dataclasses.field(default_factory=PeakShare)
    """Measured if the ratio is, and otherwise modelled."""
    cpu_gain: CpuGain | None = None

    @property
    def all_trials(self) -> tuple[TestOutcome, ...]:
        return (*self.trials, self.speed_trial) if self.speed_trial else self.trials

    @property
    def correct(self) -> bool:
        return not self.fault and all(trial.passed for trial in self.all_trials)


def not_examined(cases: Sequence[Case], fault: Finding, printed: str = "") -> Examination:
    trials = tuple(TestOutcome(case, skipped=True) for case in cases)
    return Examination(trials, fault=fault, printed=printed)


def examine(
    examiner: Examiner,
    session: Session,
    submission: Submission,
    cases: Sequence[Case],
    others: Sequence[str] | None = (),
) -> Examination:
    """On the virtual GPU. `others` is from the baseline, and None for the reference itself."""
    spec = examiner.suite.exercise.spec
    program = Program(session, spec)
    examiner.progress(f"Loading {submission.main}")
    try:
        program.load(submission)
    except Fault as fault:
        return not_examined(cases, fault.finding, program.take_printed())
    printed = program.take_printed()
    tested = Examination(tuple(examiner.run_tests(program, cases)), printed=printed)
    if not tested.correct or spec.speed is None:
        return (
            _require_features(spec, _require_kernels(spec, tested)) if spec.takes_arrays else tested
        )
    examiner.progress("Counting and modelling at the speed size")
    size = spec.speed.size.virtual
    kinds = other_kinds(examiner.suite, size)
    kinds = [case for case in kinds if others is None or case.name in others]
    run = run_at_size(examiner, program, size, others=kinds, is_reference=others is None)
    timed = dataclasses.replace(tested, speed_trial=run.trial, ledger=run.ledger, others=run.others)
    # With nothing replayed, the data starts on the host, and the bus is the limit, not the card.
    if run.ledger and run.unseen:
        card, seconds = load_card(spec.card), run.ledger.modelled_seconds
        share = share_of_peak(spec, run.unseen[0], seconds, Peaks.modelled(card))
        work = useful_work(spec, run.unseen[0])
        gain = cpu_gain(*work, seconds, card) if spec.speed.cpu_gain else None
        timed = dataclasses.replace(timed, share_of_peak=share, cpu_gain=gain)
    return _require_features(spec, timed)


def _require_kernels(spec: Spec, tested: Examination) -> Examination:
    """Passing a test without a launch is fine at some sizes, but not at all of them."""
    earned = any(trial.passed for trial in tested.trials)
    if earned and not any(
        rules.own_launches(spec, trial.launches) or trial.finding for trial in tested.trials
    ):
        return dataclasses.replace(tested, fault=rules.NO_KERNEL)
    return tested


def _require_features(spec: Spec, examined: Examination) -> Examination:
    """A test with a finding leaves no account of its launches, and its finding says more."""
    trials = examined.all_trials
    earned = any(trial.passed for trial in trials)
    if examined.fault or not earned or any(trial.finding for trial in examined.trials):
        return examined
    launches = [launch for trial in trials for launch in trial.launches]
    counted = examined.ledger.launches if examined.ledger else ()
    return dataclasses.replace(examined, fault=requirements.first_unmet(spec, launches, counted))


def examine_reference(examiner: Examiner, session: Session) -> Baseline:
    """Tests that the reference fails are broken, and must never become a student's zero."""
    suite = examiner.suite
    examiner.progress("Running the reference solution, which is done only once")
    quiet = examiner.for_reference()
    examined = examine(quiet, session, read_reference(suite), suite.cases, others=None)
    require_sound(suite, examined)
    if not examined.trials:
        raise ExerciseError(f"{suite.exercise.hidden_tests}:1: every test is skipped.")
    tests = tuple(trial.case.name for trial in examined.trials)
    return Baseline(tests, examined.ledger, tuple(case.name for case in examined.others))


def read_reference(suite: Suite) -> Submission:
    try:
        return read_submission(suite.exercise.reference)
    except Fault as fault:
        raise ExerciseError(f"{suite.exercise.reference}: {fault}") from fault


def require_sound(suite: Suite, reference: Examination) -> None:
    if reference.correct:
        return
    failed = next((trial for trial in reference.all_trials if not trial.passed), None)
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
