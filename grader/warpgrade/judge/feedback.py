"""What a student is told: each mistake once, cut to size, and redacted if feedback is minimal."""

import dataclasses
import decimal
from collections.abc import Iterable, Mapping

from warpgrade.findings import ERROR_KINDS, WRONG_VALUE, Finding
from warpgrade.judge.outcomes import Evaluation, TestOutcome, Timed
from warpgrade.judge.scope import TIMED
from warpgrade.result import BudgetResult, PeakShare, SpeedResult, TestResult
from warpgrade.submission import Submission
from warpgrade.submission.uncalled import blame_uncalled
from warpgrade.text import printable, shorten

MAX_MESSAGE_CHARACTERS = 2000
MAX_NAME_CHARACTERS = 200
MAX_PRINTED_CHARACTERS = 4000
MAX_FINDINGS = 20
MAX_LINES_NAMED = 2000
"""No line is named in a longer submission, since its number could encode hidden data."""
SIGNIFICANT_DIGITS = 2

_WITHHELD = "This exercise shows no details of its hidden tests."
_RULES = (
    "The answer must be worked out on the device, by your own kernels, in the way that the task "
    "asks for, and the inputs left unchanged."
)


def findings_of(evaluation: Evaluation, sources: Mapping[str, str]) -> tuple[Finding, ...]:
    """Errors, and then advice: on speed if the code works, and otherwise on likely mistakes.

    The explanation of a wrong value comes last, since any of the others may be its cause.
    """
    found = [evaluation.fault, *(outcome.finding for outcome in evaluation.all_outcomes)]
    if evaluation.correct:
        for outcome in reversed(evaluation.all_outcomes):
            found += outcome.advice
    else:
        others = (finding for outcome in evaluation.all_outcomes for finding in outcome.others)
        found += [it for it in others if it.severity == "error" and it.kind in ERROR_KINDS]
        found += _likely_mistakes(evaluation)
    distinct: dict[object, Finding] = {}
    for finding in (_tidy(item, sources) for item in found if item):
        lines = frozenset((finding.line, finding.other_line))
        distinct.setdefault((finding.kind, finding.file, lines), finding)
    why = evaluation.explanation and evaluation.explanation.finding
    last = [_tidy(why, sources)] if why else []
    return (*list(distinct.values())[: MAX_FINDINGS - len(last)], *last)


def _likely_mistakes(evaluation: Evaluation) -> list[Finding]:
    """The advice of failed tests first. A run at the speed size that passed advises on speed."""
    failed = [outcome for outcome in evaluation.all_outcomes if not outcome.passed]
    passed = [outcome for outcome in evaluation.outcomes if outcome.passed]
    findings = (it for outcome in (*failed, *passed) for it in (*outcome.advice, *outcome.others))
    advice = (finding for finding in findings if finding.severity == "advice")
    return sorted(advice, key=lambda finding: finding.kind == "unchecked")


def tests_of(
    evaluation: Evaluation, sources: Mapping[str, str], entry: str, *, minimal: bool
) -> Iterable[TestResult]:
    hidden = 0
    for number, outcome in enumerate(evaluation.all_outcomes, 1 - len(evaluation.outcomes)):
        name, title, weight = outcome.case.name, outcome.case.title, outcome.case.weight
        if number > 0:
            name, title = TIMED + f"-{number}" * (number > 1), f"At the speed size: {title}"
        if minimal and not outcome.case.sample:
            hidden += 1
            name, title = f"hidden-{hidden}", f"Hidden test {hidden}"
        yield TestResult(
            f"{entry}::{name}" if entry else name, title, outcome.passed, outcome.skipped,
            _message(outcome, sources), 0 if number > 0 else weight, outcome.not_replayed, entry,
        )  # fmt: skip


def in_students_files(evaluation: Evaluation, submission: Submission) -> Evaluation:
    """Move each finding that arose in the exercise's driver to the student's own code."""

    def moved(finding: Finding | None) -> Finding | None:
        main = submission.main
        return finding and submission.harness.at_students_line(
            finding, main, submission.files[main]
        )

    def in_outcome(outcome: TestOutcome) -> TestOutcome:
        advice, others = (
            tuple(filter(None, map(moved, it))) for it in (outcome.advice, outcome.others)
        )
        return dataclasses.replace(
            outcome, finding=moved(outcome.finding), advice=advice, others=others
        )

    if not submission.harness.driver:
        return evaluation
    if why := evaluation.explanation:
        why = dataclasses.replace(why, finding=moved(why.finding))
    fault = moved(evaluation.fault)
    return dataclasses.replace(evaluation.with_outcomes(in_outcome), fault=fault, explanation=why)


def printed_by(evaluation: Evaluation) -> str:
    """What the import printed, and then what one test printed, preferring a failed one."""
    outcomes = sorted(evaluation.all_outcomes, key=lambda outcome: outcome.passed)
    by_a_test = next((outcome.printed for outcome in outcomes if outcome.printed), "")
    return _cut(evaluation.printed + by_a_test, MAX_PRINTED_CHARACTERS)


def _message(outcome: TestOutcome, sources: Mapping[str, str]) -> str:
    if outcome.skipped:
        return "Not run, because of an earlier error."
    if outcome.finding is None:
        return _cut(outcome.complaint, MAX_MESSAGE_CHARACTERS)
    finding = _tidy(outcome.finding, sources)
    place = f" at {finding.file}:{finding.line}" if finding.line else ""
    return f"{finding.kind}{place}: {finding.message}"


def _tidy(finding: Finding, sources: Mapping[str, str]) -> Finding:
    """Cut a finding's text and check its places, since the untrusted runner may have sent it."""
    finding = blame_uncalled(finding, sources.get(finding.file or "", ""))

    def exists(file: str | None, line: int | None) -> bool:
        source = sources.get(file or "")
        return source is not None and 1 <= (line or 0) <= source.count("\n") + 1

    other_exists = exists(finding.other_file or finding.file, finding.other_line)
    return dataclasses.replace(
        finding,
        kind=_cut(finding.kind, MAX_NAME_CHARACTERS),
        message=_cut(finding.message, MAX_MESSAGE_CHARACTERS),
        file=finding.file if finding.file in sources else None,
        line=finding.line if exists(finding.file, finding.line) else None,
        other_file=finding.other_file if other_exists else None,
        other_line=finding.other_line if other_exists else None,
        kernel=finding.kernel and _cut(finding.kernel, MAX_NAME_CHARACTERS),
        note=_cut(finding.note, MAX_NAME_CHARACTERS),
        other_note=_cut(finding.other_note, MAX_NAME_CHARACTERS),
    )


def _cut(text: str, limit: int) -> str:
    return printable(shorten(text, limit))


def redact(evaluation: Evaluation, sources: Mapping[str, str]) -> Evaluation:
    """Redact an evaluation, so that a submission cannot leak hidden inputs through it.

    All that is kept of the hidden tests is which passed, and the kind and line of one finding.
    """
    short = sum(text.count("\n") + 1 for text in sources.values()) <= MAX_LINES_NAMED
    # A fault in loading comes before any hidden input, so only that one is safe to show.
    none_ran = all(outcome.skipped for outcome in evaluation.outcomes)
    late_fault = None if none_ran else evaluation.fault
    hidden = (outcome.finding for outcome in evaluation.all_outcomes if not outcome.case.sample)
    findings = [finding for finding in (late_fault, *hidden) if finding]
    # A broken rule goes first, since it explains the score.
    told = min(findings, key=lambda finding: finding.kind != "rule", default=None)

    def bare(finding: Finding | None) -> Finding | None:
        if finding is None or finding is not told:
            return None
        message = f"{_RULES} {_WITHHELD}" if finding.kind == "rule" else _WITHHELD
        file, line = (finding.file, finding.line) if short else (None, None)
        return Finding(finding.kind, message, file=file, line=line)

    def conceal(outcome: TestOutcome) -> TestOutcome:
        if outcome.case.sample:
            others = tuple(finding for finding in outcome.others if finding.kind != WRONG_VALUE)
            return dataclasses.replace(outcome, others=others)
        finding = bare(outcome.finding)
        failed = not (outcome.passed or outcome.skipped or finding)
        complaint = f"The test failed. {_WITHHELD}" if failed else ""
        kept = outcome.case, complaint, None, finding, outcome.fatal, outcome.skipped
        return TestOutcome(*kept, not_replayed=outcome.not_replayed)

    return Evaluation(
        tuple(map(conceal, evaluation.outcomes)),
        tuple(Timed(each.number, conceal(each.outcome)) for each in evaluation.timed),
        fault=bare(late_fault) if late_fault else evaluation.fault,
        printed=evaluation.printed,
    )


def rough_budget(budget: BudgetResult) -> BudgetResult:
    """Round the value so that it leaks little, but never across one of its bounds."""
    if budget.met:
        value = max(_rough(budget.value), budget.min or 0)
        value = value if budget.max is None else min(value, budget.max)
    else:
        too_low = budget.value < (budget.min or 0)
        value = _rough(budget.value, decimal.ROUND_DOWN if too_low else decimal.ROUND_UP)
    return dataclasses.replace(budget, value=value)


def rough_speed(speed: SpeedResult) -> SpeedResult:
    return dataclasses.replace(speed, ratio=_rough(speed.ratio), share_of_peak=PeakShare())


def _rough(number: float, rounding: str = decimal.ROUND_HALF_EVEN) -> float:
    return float(decimal.Context(SIGNIFICANT_DIGITS, rounding).create_decimal(str(number)))
