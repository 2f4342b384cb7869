"""Minimal feedback. A submission sees hidden inputs, so little that it can choose may be shown."""

import dataclasses
import decimal
from collections.abc import Mapping

from warpgrade.findings import Finding
from warpgrade.judge.correctness import TestOutcome
from warpgrade.judge.examination import Examination
from warpgrade.result import BudgetResult, SpeedResult

MAX_LINES_NAMED = 2000
"""In a longer submission, a line's number could spell out data."""
SIGNIFICANT_DIGITS = 2

_WITHHELD = "This exercise shows no details of its hidden tests."
_RULES = (
    "The answer must be worked out on the device, by your own kernels, in the way that the task "
    "asks for, and the inputs left unchanged."
)


def withhold(examined: Examination, sources: Mapping[str, str]) -> Examination:
    """Of the hidden tests, keeps which passed, and the kind and the line of one finding."""
    short = sum(text.count("\n") + 1 for text in sources.values()) <= MAX_LINES_NAMED
    # Only a fault in loading comes before every hidden input.
    late_fault = None if all(trial.skipped for trial in examined.trials) else examined.fault
    hidden = (trial.finding for trial in examined.all_trials if not trial.case.sample)
    findings = [finding for finding in (late_fault, *hidden) if finding]
    # A broken rule goes first, since it explains the score.
    told = min(findings, key=lambda finding: finding.kind != "rule", default=None)

    def bare(finding: Finding | None) -> Finding | None:
        if finding is None or finding is not told:
            return None
        message = f"{_RULES} {_WITHHELD}" if finding.kind == "rule" else _WITHHELD
        file, line = (finding.file, finding.line) if short else (None, None)
        return Finding(finding.kind, message, file=file, line=line)

    def conceal(trial: TestOutcome) -> TestOutcome:
        if trial.case.sample:
            return trial
        finding = bare(trial.finding)
        failed = not (trial.passed or trial.skipped or finding)
        complaint = f"The test failed. {_WITHHELD}" if failed else ""
        return TestOutcome(trial.case, complaint, None, finding, trial.fatal, trial.skipped)

    return Examination(
        tuple(map(conceal, examined.trials)),
        examined.speed_trial and conceal(examined.speed_trial),
        fault=bare(late_fault) if late_fault else examined.fault,
        printed=examined.printed,
    )


def rough_budget(budget: BudgetResult) -> BudgetResult:
    """Rounded, but never across a bound."""
    if budget.met:
        value = max(_rough(budget.value), budget.min or 0)
        value = value if budget.max is None else min(value, budget.max)
    else:
        too_low = budget.value < (budget.min or 0)
        value = _rough(budget.value, decimal.ROUND_DOWN if too_low else decimal.ROUND_UP)
    return dataclasses.replace(budget, value=value)


def rough_speed(speed: SpeedResult) -> SpeedResult:
    return SpeedResult(
        speed.basis, _rough(speed.ratio), speed.size, speed.next_tier, approximate=speed.approximate
    )


def _rough(number: float, rounding: str = decimal.ROUND_HALF_EVEN) -> float:
    return float(decimal.Context(SIGNIFICANT_DIGITS, rounding).create_decimal(str(number)))
