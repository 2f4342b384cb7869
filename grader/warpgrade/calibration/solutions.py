"""Grades one solution on the card, and checks its outputs, its verdict and its timing."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from warpgrade.calibration.record import Failure, SolutionCheck
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import (
    FULL_MARKS,
    SLOW,
    Exercise,
    Solution,
    bundled_exercise,
    solutions_of,
)
from warpgrade.exercise.spec import Spec
from warpgrade.judge import rules
from warpgrade.judge.grading import run_grading
from warpgrade.judge.harness.answer import Answer, allowance_for, compare
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.needs import require_toolchains
from warpgrade.judge.outcomes import Evaluation, Observer
from warpgrade.judge.request import Grading
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import Result
from warpgrade.runner.frontends.availability import require_usable_languages

SEED = 0
TIMINGS = 3
MAX_SPREAD = 0.05
"""The allowed spread of repeated timings, and the error allowed in a reference against itself."""

# Together these cover limits from coalescing, shared memory, arithmetic and atomics.
STANDARD_SET = {
    "transpose": ("reference", "good_cuda_cpp", "slow_bank_conflicts", "slow_naive"),
    "matmul": ("reference", "slow_coalesced", "slow_naive"),
    "reduce-sum": ("reference", "slow_atomics"),
    "histogram": ("reference", "slow_global_atomics"),
    "warp-reduce": ("reference",),
    "vector-add": ("good_cuda", "good_triton"),  # Their PTX comes from other compilers.
}


def correct_solutions(exercises: Sequence[Exercise]) -> list[tuple[Exercise, Solution]]:
    """List the correct solutions of the exercises, with each one's reference first."""
    return [
        (exercise, solution)
        for exercise in exercises
        for solution in sorted(solutions_of(exercise), key=lambda s: s.path != exercise.reference)
        if solution.verdict in (FULL_MARKS, SLOW)
    ]


def standard_solutions() -> list[tuple[Exercise, Solution]]:
    found = correct_solutions([bundled_exercise(name) for name in STANDARD_SET])
    return [pair for pair in found if pair[1].path.stem in STANDARD_SET[pair[0].id]]


def check_solution(
    exercise: Exercise, solution: Solution, sandbox: str, progress: Callable[[str], None]
) -> SolutionCheck:
    if reason := _reason_to_skip(exercise, solution):
        return SolutionCheck(exercise.id, solution.path.name, "skipped", note=reason)
    start, recorder, steps = time.monotonic(), _Recorder(exercise.spec), ["Reading the exercise"]
    score = None

    def note_step(step: str) -> None:
        steps.append(step)
        progress(f"{exercise.id}/{solution.path.stem}: {step}")

    try:
        grading = Grading.read(exercise.folder, solution.path, SEED, "cuda", sandbox, note_step)
        grading.observer = recorder
        result = run_grading(grading)
        score = result.score
        # A wrong answer takes priority, since it implies a difference too.
        first = recorder.wrong_answer or recorder.difference
        failures = [first] if first else []
        if result.error:
            failures.append(Failure(steps[-1], result.error))
        if result.correct:
            failures += _check_verdict(solution, result)
            failures += _check_timing(recorder, is_reference=solution.path == exercise.reference)
    except UsageError as error:
        failures = [Failure(steps[-1], str(error))]
    return SolutionCheck(
        exercise.id,
        solution.path.name,
        "failed" if failures else "ok",
        tuple(failures),
        score=score,
        modelled_ratio=recorder.modelled_ratio,
        measured_ratios=tuple(round(ratio, 4) for ratio in recorder.measured_ratios),
        spread=recorder.spread,
        output_values=recorder.values,
        identical_values=recorder.identical,
        seconds=round(time.monotonic() - start, 1),
    )


def _reason_to_skip(exercise: Exercise, solution: Solution) -> str:
    if exercise.spec.devices > 1:
        return rules.TWO_CARDS
    try:
        files = (solution.path, exercise.reference)
        require_usable_languages([file.read_text(errors="replace") for file in files])
        require_toolchains(files)
    except GraderError as error:
        return str(error)
    return ""


class _Recorder(Observer):
    """Collects a grading's ratios, and compares its outputs on the card and the virtual GPU."""

    timings = TIMINGS

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._virtual: dict[str, list[Answer]] = defaultdict(list)
        self.difference: Failure | None = None
        self.wrong_answer: Failure | None = None
        self.values = self.identical = 0
        self.modelled_ratio: float | None = None
        self.measured_ratios: tuple[float, ...] = ()

    @property
    def spread(self) -> float | None:
        if not (ratios := self.measured_ratios):
            return None
        return round((max(ratios) - min(ratios)) / statistics.median(ratios), 4)

    def answered(self, test: str, call: Arguments, answer: Answer, *, on_card: bool) -> None:
        if not on_card:
            self._virtual[test].append(answer)
        elif self._virtual[test]:
            self._compare(test, call, answer, self._virtual[test].pop(0))

    def evaluated(self, found: Evaluation, reference: Ledger | None, *, on_card: bool) -> None:
        self.measured_ratios = found.timed[0].measured_ratios if found.timed else ()
        if found.ledger and reference:
            ratio = found.ledger.modelled_seconds / reference.modelled_seconds
            self.modelled_ratio = round(ratio, 4)
        if not found.correct and not self.wrong_answer:
            self.wrong_answer = _first_failure(found, "card" if on_card else "virtual GPU")

    def _compare(self, test: str, call: Arguments, card: Answer, virtual: Answer) -> None:
        for name in self._spec.outputs:
            got, wanted = card[name], virtual[name]
            as_bits = np.dtype((np.void, got.itemsize))
            same = got.view(as_bits) == wanted.view(as_bits)
            self.values += same.size
            self.identical += int(same.sum())
            # Values that both left unwritten are NaN, and must count as equal.
            got, wanted = (np.where(same, got.dtype.type(0), each) for each in (got, wanted))
            allowance = allowance_for(self._spec, call, got, self._spec.arguments[name])
            if (mismatch := compare(name, got, wanted, allowance)) and not self.difference:
                step = "Comparing the card's outputs with the virtual GPU's"
                self.difference = Failure(step, f"In {test}: {mismatch.describe()}")


def _first_failure(found: Evaluation, device: str) -> Failure:
    if found.fault:
        return Failure(f"Loading and checking it on the {device}", found.fault.message)
    outcome = next(outcome for outcome in found.all_outcomes if not outcome.passed)
    test = f"Test {outcome.case.name}" if outcome in found.outcomes else "The speed size"
    reason = outcome.finding.message if outcome.finding else outcome.complaint
    return Failure(f"{test} on the {device}", reason)


def _check_verdict(solution: Solution, result: Result) -> Iterator[Failure]:
    if (result.status == "passed") != (solution.verdict == FULL_MARKS):
        reason = (
            f"It scores {result.score:g} of {result.max_score:g}, but its verdict is "
            f'"{solution.verdict}". The exercise\'s tiers do not suit this card.'
        )
        yield Failure("Scoring", reason)


def _check_timing(recorder: _Recorder, *, is_reference: bool) -> Iterator[Failure]:
    advice = "Look in nvidia-smi for another program, or for a clock that is being held down."
    if recorder.spread and recorder.spread > MAX_SPREAD:
        reason = f"The ratio moves by {recorder.spread:.1%}, and {MAX_SPREAD:.0%} is allowed."
        yield Failure("Repeating the timing", f"{reason} {advice}")
    ratios = recorder.measured_ratios
    if is_reference and ratios and abs(ratios[0] - 1) > MAX_SPREAD:
        reason = f"It measures {ratios[0]:.3f} times its own time."
        yield Failure("Timing the reference against itself", f"{reason} {advice}")
