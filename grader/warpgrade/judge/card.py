"""With a real card: the same tests again, then the clock against the reference."""

import dataclasses
import statistics
from collections.abc import Callable, Mapping, Sequence

from warpgrade.device.cuda.lock import card_lock
from warpgrade.errors import GraderError
from warpgrade.findings import Fault
from warpgrade.judge import rules
from warpgrade.judge.arguments import Arguments
from warpgrade.judge.correctness import Examiner
from warpgrade.judge.examination import (
    Examination,
    UnsoundReference,
    not_examined,
    read_reference,
    require_sound,
)
from warpgrade.judge.peak import share_of_peak
from warpgrade.judge.program import Program
from warpgrade.judge.session.processes import Session
from warpgrade.judge.speed import SpeedRun, run_at_size
from warpgrade.judge.suite import Case
from warpgrade.model.peaks import Peaks
from warpgrade.protocol.commands import DeviceInfo
from warpgrade.submission import Submission

ROTATED_INPUTS = 2
PAIRS_PER_ROUND = 5
MIN_ROUNDS, MAX_ROUNDS = 3, 12
STABLE_WITHIN = 0.01
"""How far one more round may move the median ratio."""
ENOUGH_SECONDS = 10.0
"""Of samples. Work this slow repeats well, and other gradings are waiting for the card."""
_EXCLUSIVE_PROCESS = 3
"""CU_COMPUTEMODE_EXCLUSIVE_PROCESS"""

Timer = Callable[[Arguments | None], float]


def examine_on_card(
    examiner: Examiner, session: Session, submission: Submission, virtual: Examination
) -> Examination:
    """What passed on the virtual GPU must pass on the card too."""
    if virtual.fault or not any(trial.passed for trial in virtual.trials):
        return virtual
    spec = examiner.suite.exercise.spec
    size = spec.speed.size.cuda if spec.speed and spec.tiers and virtual.correct else None
    examiner.progress("Waiting for the card")
    with card_lock():
        try:
            examined = _examine(examiner, session, submission, virtual, size)
        except UnsoundReference:
            _require_good_card(examiner, session, virtual)
            raise
        if _passes(examined) < _passes(virtual):
            _require_good_card(examiner, session, virtual)
    return examined


def _passes(examined: Examination) -> int:
    return sum(trial.passed for trial in examined.all_trials)


def _require_good_card(examiner: Examiner, used: Session, virtual: Examination) -> None:
    """A failure on the card alone is nobody's fault unless the reference still passes there."""
    used.close()
    if examiner.suite.exercise.samples_only:
        return
    examiner.progress("Checking the card")
    quiet = examiner.for_reference()
    with Session(used.sandbox, used.setup) as session:
        program = Program(session, examiner.suite.exercise.spec)
        try:
            program.load(read_reference(examiner.suite))
            trials = quiet.run_tests(program, [trial.case for trial in virtual.trials])
        except Fault as fault:
            raise GraderError(f"the reference does not load on the card: {fault}") from fault
    if not all(trial.passed for trial in trials):
        raise GraderError(
            "the card seems to be in a bad state: the reference solution fails tests there that "
            "it passes on the virtual GPU. Run `warpgrade doctor`."
        )


def _examine(
    examiner: Examiner,
    session: Session,
    submission: Submission,
    virtual: Examination,
    size: Mapping[str, int] | None,
) -> Examination:
    spec = examiner.suite.exercise.spec
    if size is None:
        return _test(examiner, Program(session, spec), submission, virtual)
    with Session(session.sandbox, session.setup) as own:
        # The reference goes first, so that no submission can starve it of memory.
        card = own.ready()
        reference, run = _record_reference(examiner, own, size, virtual.others)
        if is_exclusive(card):
            reference = _timed_beforehand(reference, run.unseen)
            own.close()
        program = Program(session, spec)
        virtual = dataclasses.replace(virtual, others=run.others)
        tested = _test(examiner, program, submission, virtual)
        if not tested.correct:
            return tested
        return _time(examiner, program, reference, size, tested, Peaks.reported(card))


def is_exclusive(card: DeviceInfo) -> bool:
    """Whether its compute mode lets only one process have a context at a time."""
    return card.attributes.get("COMPUTE_MODE") == _EXCLUSIVE_PROCESS


def _timed_beforehand(timer: Timer, inputs: tuple[Arguments, ...]) -> Timer:
    """Takes all of its samples now, and gives their median from then on."""
    seconds, _ = stable_times(timer, lambda _: 1.0, inputs)
    return lambda _: seconds


def _test(
    examiner: Examiner, program: Program, submission: Submission, virtual: Examination
) -> Examination:
    examiner.progress(f"Loading {submission.main} on the card")
    try:
        program.load(submission)
    except Fault as fault:
        return not_examined([trial.case for trial in virtual.trials], fault.finding)
    passed = [trial.case for trial in virtual.trials if trial.passed]
    on_card = examiner.run_tests(program, passed)
    failed = {trial.case.name: trial for trial in on_card if not trial.passed}
    trials = tuple(failed.get(trial.case.name, trial) for trial in virtual.trials)
    return dataclasses.replace(virtual, trials=trials)


def _record_reference(
    examiner: Examiner, session: Session, size: Mapping[str, int], others: Sequence[Case]
) -> tuple[Timer, SpeedRun]:
    """The run's `others` are those that are sound at this size."""
    examiner.progress("Running the reference solution on the card")
    program = Program(session, examiner.suite.exercise.spec)
    try:
        program.load(read_reference(examiner.suite))
        run = run_at_size(examiner, program, size, others=others, is_reference=True)
        examined = Examination((run.trial,))
    except Fault as fault:
        examined = Examination((), fault=fault.finding)
    require_sound(examiner.suite, examined)

    def time(arguments: Arguments | None) -> float:
        try:
            return program.time(arguments)
        except Fault as fault:
            raise GraderError(f"the reference could not be timed: {fault}") from fault

    return time, run


def _time(
    examiner: Examiner,
    program: Program,
    reference: Timer,
    size: Mapping[str, int],
    tested: Examination,
    peaks: Peaks,
) -> Examination:
    examiner.progress("Timing on the card")
    run = run_at_size(examiner, program, size, ROTATED_INPUTS, tested.others)
    if run.ledger is None:
        return dataclasses.replace(tested, speed_trial=run.trial)
    checked = frozenset().union(*(trial.kernels for trial in tested.all_trials))
    try:
        for launch in run.ledger.launches:
            if program.spec.checks and launch.digest not in checked:
                raise Fault(rules.unchecked_kernel(launch))
        repeats = range(examiner.observer.timings)
        times = [stable_times(program.time, reference, run.unseen) for _ in repeats]
    except Fault as fault:
        failed = dataclasses.replace(run.trial, finding=fault.finding)
        return dataclasses.replace(tested, speed_trial=failed)
    return dataclasses.replace(
        tested,
        measured_ratios=tuple(own / other for own, other in times),
        share_of_peak=share_of_peak(program.spec, run.unseen[0], times[0][0], peaks),
    )


def stable_times(
    submission: Timer, reference: Timer, inputs: tuple[Arguments, ...]
) -> tuple[float, float]:
    """The median seconds of each, taken in turns so that a drifting clock slows both alike."""
    timers: list[tuple[Timer, list[float]]] = [(submission, []), (reference, [])]
    ratio = 0.0
    for number in range(MAX_ROUNDS):
        for timer, _ in timers:
            timer(inputs[number % len(inputs)])  # Untimed: the card idles during the upload.
        for pair in range(PAIRS_PER_ROUND):
            for timer, seconds in timers[:: -1 if (number + pair) % 2 else 1]:
                seconds.append(timer(None))
        own, other = (statistics.median(seconds) for _, seconds in timers)
        before, ratio = ratio, own / other
        stable = number + 1 >= MIN_ROUNDS and abs(ratio - before) <= STABLE_WITHIN * ratio
        if stable or sum(sum(seconds) for _, seconds in timers) > ENOUGH_SECONDS:
            break
    return own, other
