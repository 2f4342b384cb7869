"""Turns an evaluation into points, and into the result that the student sees."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence

from warpgrade.errors import ExerciseError
from warpgrade.exercise.formula import share_at
from warpgrade.exercise.spec import Basis, Budget, Spec, Tier
from warpgrade.findings import Finding
from warpgrade.judge import feedback
from warpgrade.judge.baseline import Baseline
from warpgrade.judge.harness.suite import Suite
from warpgrade.judge.outcomes import Evaluation, Explanation
from warpgrade.judge.parts import one_after_another
from warpgrade.result import (
    REPLAY,
    BudgetResult,
    Part,
    Result,
    SpeedResult,
    SpeedTier,
    evidence_of,
    slowest,
    with_evidence,
)
from warpgrade.submission import Submission

RATIO_DIGITS = 3
"""A ratio is rounded before it meets a tier, so the figure shown is the figure scored."""


def score(
    blank: Result,
    suite: Suite,
    submission: Submission | Finding,
    baseline: Baseline,
    evaluation: Evaluation,
    *,
    redacts: bool = True,
) -> Result:
    """Fill in `blank`, which so far says only what was graded."""
    spec, entry = suite.exercise.spec, suite.exercise.spec.part
    ledger = evaluation.ledger if evaluation.correct else None
    budgets = tuple(_check(it, ledger.counters, entry) for it in spec.budgets) if ledger else ()
    speeds = tuple(_speeds(suite, evaluation, baseline, budgets)) if ledger else ()
    parts = tuple(_parts(spec, evaluation, budgets, speeds))
    full_marks = evaluation.correct and all(part.score == part.max_score for part in parts)

    minimal, sources = redacts and spec.feedback == "minimal", evidence_of(blank).sources
    shown = evaluation
    if isinstance(submission, Submission):
        shown = feedback.in_students_files(shown, submission)
    if minimal:
        shown = feedback.redact(shown, sources)
        budgets = tuple(map(feedback.rough_budget, budgets))
        speeds = tuple(map(feedback.rough_speed, speeds))
    tests = tuple(feedback.tests_of(shown, sources, entry, minimal=minimal))
    skipped = [REPLAY] if any(test.not_replayed for test in tests) else []
    scored = dataclasses.replace(
        blank,
        status="passed" if full_marks else "failed",
        score=blank.max_score if full_marks else round(sum(part.score for part in parts), 6),
        correct=evaluation.correct,
        tests=tests,
        findings=feedback.findings_of(shown, sources),
        speed=slowest(speeds),
        speeds=speeds,
        parts=parts,
        budgets=budgets,
        printed=feedback.printed_by(shown),
        checks_skipped=tuple(dict.fromkeys([*blank.checks_skipped, *skipped])),
    )
    why = shown.explanation or Explanation()
    return with_evidence(
        scored,
        ledger=one_after_another(each.ledger for each in shown.timed),
        reference_ledger=one_after_another(each.ledger for each in baseline.timed),
        mismatch=next((it.mismatch for it in shown.all_outcomes if it.mismatch), None),
        cpu_gain=shown.timed[0].cpu_gain if len(speeds) == 1 else None,
        trace=why.trace,
        is_unstarted=why.is_unstarted,
    )


def _parts(
    spec: Spec,
    evaluation: Evaluation,
    budgets: Sequence[BudgetResult],
    speeds: Sequence[SpeedResult],
) -> Iterator[Part]:
    earned = _correctness_points(spec, evaluation)
    yield Part("correctness", earned, spec.correctness.points, spec.part)
    if spec.budgets:
        earned = sum(budget.points for budget in budgets if budget.met)
        yield Part("budgets", earned, sum(budget.points for budget in spec.budgets), spec.part)
    if spec.scores_speed:
        is_whole = speeds and all(speed.score == speed.max_score for speed in speeds)
        earned = spec.speed_points if is_whole else round(sum(it.score for it in speeds), 6)
        yield Part("speed", earned, spec.speed_points, spec.part)


def _correctness_points(spec: Spec, evaluation: Evaluation) -> float:
    findings = (evaluation.fault, *(outcome.finding for outcome in evaluation.all_outcomes))
    if any(finding and finding.kind == "rule" for finding in findings):
        return 0
    if all(outcome.passed for outcome in evaluation.outcomes):
        return spec.correctness.points
    passed = sum(outcome.case.weight for outcome in evaluation.outcomes if outcome.passed)
    whole = sum(outcome.case.weight for outcome in evaluation.outcomes)
    return _rounded_down(spec.correctness.points * passed / whole)


def _rounded_down(points: float) -> float:
    """To hundredths, so that no shortfall rounds up to full marks."""
    return math.floor(round(100 * points, 6)) / 100


def _check(budget: Budget, counters: Mapping[str, float], entry: str) -> BudgetResult:
    value = counters.get(budget.counter, 0)
    met = (budget.min or 0) <= value <= (math.inf if budget.max is None else budget.max)
    return BudgetResult(
        budget.counter, value, budget.min, budget.max, met, budget.points, budget.advice, entry
    )


def _speeds(
    suite: Suite, evaluation: Evaluation, baseline: Baseline, budgets: Sequence[BudgetResult]
) -> Iterator[SpeedResult]:
    """The timed cases share the speed points, by their tests' weights."""
    spec, references = suite.exercise.spec, {each.number: each.ledger for each in baseline.timed}
    whole = sum(each.outcome.case.weight for each in evaluation.timed)
    tests = {each.outcome.case.name for each in evaluation.timed}
    for timed in evaluation.timed:
        assert timed.ledger
        case, sizes = timed.outcome.case, suite.timed[timed.number].sizes
        basis: Basis = "modelled"
        ratio, size = (
            timed.ledger.modelled_seconds / references[timed.number].modelled_seconds,
            sizes.virtual,
        )
        if timed.measured_ratios and sizes.cuda:
            basis, ratio, size = "measured", timed.measured_ratios[0], sizes.cuda
        is_named = len(tests) > 1 and spec.feedback == "full"
        speed = SpeedResult(
            basis, round(ratio, RATIO_DIGITS), size, None, timed.share_of_peak,
            baseline.approximate, title=case.sentence if is_named else "", entry=spec.part,
        )  # fmt: skip
        yield _with_points(spec, speed, case.weight / whole, all(it.met for it in budgets))


def _with_points(spec: Spec, speed: SpeedResult, share: float, meets_budgets: bool) -> SpeedResult:
    def scaled(points: float) -> float:
        return points if share == 1 else round(points * share, 6)

    def reaches(tier: Tier) -> bool:
        return (meets_budgets or not tier.needs_budgets) and speed.ratio <= tier.limit(speed.basis)

    most = scaled(spec.speed_points)
    if formula := spec.speed and spec.speed.formula:
        try:
            earned = share_at(formula, speed.ratio)
        except ValueError as error:
            raise ExerciseError(f"The speed's formula has no value at {speed.ratio:g}.") from error
        points = most if earned == 1 else _rounded_down(most * earned)
        return dataclasses.replace(speed, score=points, max_score=most, formula=formula)
    reached = [tier for tier in spec.tiers if reaches(tier)]
    above = spec.tiers[spec.tiers.index(reached[-1]) + 1 if reached else 0 :]
    missed = (SpeedTier(it.limit(speed.basis), scaled(it.points), it.needs_budgets) for it in above)
    points = scaled(reached[-1].points) if reached else 0
    return dataclasses.replace(speed, next_tier=next(missed, None), score=points, max_score=most)
