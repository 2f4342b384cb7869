"""From what was found to points."""

import dataclasses
import itertools
import math
from collections.abc import Mapping

from warpgrade.exercise.spec import Basis, Budget, Spec, Tier
from warpgrade.judge import concealment, feedback
from warpgrade.judge.examination import Examination
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import BudgetResult, Part, Result, SpeedResult, SpeedTier

RATIO_DIGITS = 3
"""A ratio is rounded before it meets a tier, so the figure shown is the figure scored."""


def score(
    blank: Result,
    spec: Spec,
    examined: Examination,
    reference: Ledger | None,
    *,
    approximate: bool = False,
) -> Result:
    """`blank` says who and what was graded; this fills in how it went.

    `approximate` says that the reference's times come from another version of the time model.
    """
    ledger = examined.ledger if examined.correct else None
    budgets = tuple(_check(budget, ledger.counters) for budget in spec.budgets) if ledger else ()
    speed = _speed(spec, examined, ledger, reference, budgets) if ledger and reference else None
    speed = speed and dataclasses.replace(speed, approximate=approximate)
    parts = _parts(spec, examined, budgets, speed)
    full_marks = examined.correct and all(part.score == part.max_score for part in parts)

    minimal, sources = spec.feedback == "minimal", blank._evidence.sources
    shown = examined
    if minimal:
        shown = concealment.withhold(examined, sources)
        budgets = tuple(map(concealment.rough_budget, budgets))
        speed = speed and concealment.rough_speed(speed)
    mismatch = next((trial.mismatch for trial in shown.all_trials if trial.mismatch), None)
    return dataclasses.replace(
        blank,
        status="passed" if full_marks else "failed",
        score=blank.max_score if full_marks else round(sum(part.score for part in parts), 6),
        correct=examined.correct,
        tests=tuple(feedback.tests_of(shown, sources, minimal=minimal)),
        findings=feedback.findings_of(shown, sources),
        speed=speed,
        parts=parts,
        budgets=budgets,
        printed=feedback.printed_by(shown),
        _evidence=dataclasses.replace(
            blank._evidence,
            ledger=shown.ledger,
            reference_ledger=reference,
            mismatch=mismatch,
            cpu_gain=shown.cpu_gain if speed else None,
        ),
    )


def _parts(
    spec: Spec, examined: Examination, budgets: tuple[BudgetResult, ...], speed: SpeedResult | None
) -> tuple[Part, ...]:
    parts = [Part("correctness", _correctness_points(spec, examined), spec.correctness.points)]
    if spec.budgets:
        earned = sum(budget.points for budget in budgets if budget.met)
        parts.append(Part("budgets", earned, sum(budget.points for budget in spec.budgets)))
    if spec.tiers:
        reached = [tier for tier in spec.tiers if speed and _reaches(tier, speed, budgets)]
        parts.append(Part("speed", reached[-1].points if reached else 0, spec.tiers[-1].points))
    return tuple(parts)


def _correctness_points(spec: Spec, examined: Examination) -> float:
    findings = (examined.fault, *(trial.finding for trial in examined.all_trials))
    if any(finding and finding.kind == "rule" for finding in findings):
        return 0
    passed = sum(trial.passed for trial in examined.trials)
    if passed == len(examined.trials):
        return spec.correctness.points
    # Rounded down to hundredths, so that no failure rounds up to full marks.
    return math.floor(round(100 * spec.correctness.points * passed / len(examined.trials), 6)) / 100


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
    examined: Examination,
    ledger: Ledger,
    reference: Ledger,
    budgets: tuple[BudgetResult, ...],
) -> SpeedResult:
    assert spec.speed is not None
    basis: Basis = "modelled"
    ratio, size = ledger.modelled_seconds / reference.modelled_seconds, spec.speed.size.virtual
    if examined.measured_ratios and spec.speed.size.cuda:
        basis, ratio, size = "measured", examined.measured_ratios[0], spec.speed.size.cuda
    speed = SpeedResult(basis, round(ratio, RATIO_DIGITS), size, None, examined.share_of_peak)
    above = itertools.takewhile(lambda tier: not _reaches(tier, speed, budgets), spec.tiers[::-1])
    missed = [SpeedTier(tier.limit(basis), tier.points, tier.needs_budgets) for tier in above]
    return dataclasses.replace(speed, next_tier=missed[-1] if missed else None)
