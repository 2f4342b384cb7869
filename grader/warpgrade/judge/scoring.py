"""Turns an evaluation into points, and into the result that the student sees."""

import dataclasses
import itertools
import math
from collections.abc import Mapping

from warpgrade.exercise.spec import Basis, Budget, Spec, Tier
from warpgrade.judge import feedback
from warpgrade.judge.baseline import Baseline
from warpgrade.judge.outcomes import Evaluation, Explanation
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import (
    BudgetResult,
    Part,
    Result,
    SpeedResult,
    SpeedTier,
    evidence_of,
    with_evidence,
)

RATIO_DIGITS = 3
"""A ratio is rounded before it meets a tier, so the figure shown is the figure scored."""


def score(blank: Result, spec: Spec, evaluation: Evaluation, baseline: Baseline) -> Result:
    """Fill in `blank`, which so far says only what was graded."""
    ledger, reference = evaluation.ledger if evaluation.correct else None, baseline.ledger
    budgets = tuple(_check(budget, ledger.counters) for budget in spec.budgets) if ledger else ()
    speed = _speed(spec, evaluation, ledger, reference, budgets) if ledger and reference else None
    speed = speed and dataclasses.replace(speed, approximate=baseline.approximate)
    parts = _parts(spec, evaluation, budgets, speed)
    full_marks = evaluation.correct and all(part.score == part.max_score for part in parts)

    minimal, sources = spec.feedback == "minimal", evidence_of(blank).sources
    shown = evaluation
    if minimal:
        shown = feedback.redact(evaluation, sources)
        budgets = tuple(map(feedback.rough_budget, budgets))
        speed = speed and feedback.rough_speed(speed)
    mismatch = next((outcome.mismatch for outcome in shown.all_outcomes if outcome.mismatch), None)
    scored = dataclasses.replace(
        blank,
        status="passed" if full_marks else "failed",
        score=blank.max_score if full_marks else round(sum(part.score for part in parts), 6),
        correct=evaluation.correct,
        tests=tuple(feedback.tests_of(shown, sources, minimal=minimal)),
        findings=feedback.findings_of(shown, sources),
        speed=speed,
        parts=parts,
        budgets=budgets,
        printed=feedback.printed_by(shown),
    )
    gain = shown.cpu_gain if speed else None
    why = shown.explanation or Explanation()
    return with_evidence(
        scored, ledger=shown.ledger, reference_ledger=reference, mismatch=mismatch, cpu_gain=gain,
        trace=why.trace, is_unstarted=why.is_unstarted,
    )  # fmt: skip


def _parts(
    spec: Spec, evaluation: Evaluation, budgets: tuple[BudgetResult, ...], speed: SpeedResult | None
) -> tuple[Part, ...]:
    parts = [Part("correctness", _correctness_points(spec, evaluation), spec.correctness.points)]
    if spec.budgets:
        earned = sum(budget.points for budget in budgets if budget.met)
        parts.append(Part("budgets", earned, sum(budget.points for budget in spec.budgets)))
    if spec.tiers:
        reached = [tier for tier in spec.tiers if speed and _reaches(tier, speed, budgets)]
        parts.append(Part("speed", reached[-1].points if reached else 0, spec.tiers[-1].points))
    return tuple(parts)


def _correctness_points(spec: Spec, evaluation: Evaluation) -> float:
    findings = (evaluation.fault, *(outcome.finding for outcome in evaluation.all_outcomes))
    if any(finding and finding.kind == "rule" for finding in findings):
        return 0
    passed = sum(outcome.passed for outcome in evaluation.outcomes)
    if passed == len(evaluation.outcomes):
        return spec.correctness.points
    # Rounded down to hundredths, so that no failure rounds up to full marks.
    hundredths = 100 * spec.correctness.points * passed / len(evaluation.outcomes)
    return math.floor(round(hundredths, 6)) / 100


def _check(budget: Budget, counters: Mapping[str, float]) -> BudgetResult:
    value = counters.get(budget.counter, 0)
    met = (budget.min or 0) <= value <= (math.inf if budget.max is None else budget.max)
    return BudgetResult(
        budget.counter, value, budget.min, budget.max, met, budget.points, budget.advice
    )


def _reaches(tier: Tier, speed: SpeedResult, budgets: tuple[BudgetResult, ...]) -> bool:
    allowed = not tier.needs_budgets or all(budget.met for budget in budgets)
    return allowed and speed.ratio <= tier.limit(speed.basis)


def _speed(
    spec: Spec,
    evaluation: Evaluation,
    ledger: Ledger,
    reference: Ledger,
    budgets: tuple[BudgetResult, ...],
) -> SpeedResult:
    assert spec.speed is not None
    basis: Basis = "modelled"
    ratio, size = ledger.modelled_seconds / reference.modelled_seconds, spec.speed.size.virtual
    if evaluation.measured_ratios and spec.speed.size.cuda:
        basis, ratio, size = "measured", evaluation.measured_ratios[0], spec.speed.size.cuda
    speed = SpeedResult(basis, round(ratio, RATIO_DIGITS), size, None, evaluation.share_of_peak)
    above = itertools.takewhile(lambda tier: not _reaches(tier, speed, budgets), spec.tiers[::-1])
    missed = [SpeedTier(tier.limit(basis), tier.points, tier.needs_budgets) for tier in above]
    return dataclasses.replace(speed, next_tier=missed[-1] if missed else None)
