"""Wording that all report formats share."""

from collections import Counter
from collections.abc import Iterator

from warpgrade.languages import DEFAULT, LANGUAGES
from warpgrade.model.peaks import CORES, CpuGain
from warpgrade.result import (
    HIDDEN_TESTS,
    BudgetResult,
    Part,
    Result,
    SpeedResult,
    TestResult,
    by_entry,
    evidence_of,
)
from warpgrade.text import counted

_WHY_APPROXIMATE = "This student pack was made with another version of the time model."


def first_failure(result: Result) -> TestResult | None:
    return next((test for test in result.tests if not test.passed and not test.skipped), None)


def wrong_answers(result: Result) -> list[TestResult]:
    """The first failure of each part that has no error, which would be its likely cause."""
    clean = (
        own for _, own in by_entry(result) if all(it.severity != "error" for it in own.findings)
    )
    return list(filter(None, map(first_failure, clean)))


def hint_for(result: Result) -> str:
    """The first hint, where it fits. It tells how to go about the task, and knows of no mistake."""
    evidence = evidence_of(result)
    lacks_technique = result.correct and result.status == "failed" and not result.findings
    fits = evidence.is_unstarted or lacks_technique
    return evidence.hints[0] if evidence.hints and fits else ""


def part_label(result: Result, part: Part) -> str:
    titles = {entry.name: entry.title for entry in result.entries}
    return f"{titles[part.entry]}: {part.name}" if part.entry in titles else part.name.capitalize()


def own_result(result: Result, part: Part) -> Result:
    """The share of the result that a row of the score is about."""
    return next((own for _, own in by_entry(result) if part in own.parts), result)


def explain_part(result: Result, part: Part) -> str:
    result = own_result(result, part)
    if part.name == "correctness":
        return f"{_tally(result)}\n{not_replayed(result)}".rstrip()
    if not result.correct:
        if _failed_at_speed_size(result):
            return "judged once the run at the speed size passes too"
        return "judged once every test passes"
    if part.name == "budgets":
        return "\n".join(_budget(budget, result.language) for budget in result.budgets)
    if len(speeds := result.speeds) > 1:
        return "\n".join([*map(_timed_case, speeds), *_how_speed_is_scored(speeds[0])])
    return _speed(result.speed) + _cpu_gain(evidence_of(result).cpu_gain) if result.speed else ""


def not_replayed(result: Result) -> str:
    """A sentence for each reason why tests were not replayed."""
    reasons = Counter(test.not_replayed for test in result.tests if test.not_replayed)
    return "\n".join(
        f"{counted(count, 'test')} could not be fully replayed on unseen inputs: {reason}."
        for reason, count in reasons.items()
    )


def ratio_label(basis: str, approximate: bool) -> str:
    """The words that go with a speed ratio wherever it is shown."""
    return f"{basis} and approximate" if approximate else basis


def _failed_at_speed_size(result: Result) -> bool:
    """That run is listed last, and shares no correctness points. Minimal feedback renames it."""
    if not result.tests or (last := result.tests[-1]).passed or last.skipped:
        return False
    has_all_points = any(
        part.name == "correctness" and 0 < part.score == part.max_score for part in result.parts
    )
    return last.name == "speed-size" or not last.weight or has_all_points


def _tally(result: Result) -> str:
    is_wrong_at_size = _failed_at_speed_size(result)
    tests = result.tests[:-1] if is_wrong_at_size else result.tests
    skipped = sum(test.skipped for test in tests)
    if skipped == len(tests):
        return "no test could be run"
    tally = f"{sum(test.passed for test in tests)} of {len(tests)} tests passed"
    tally += f", {skipped} not run" if skipped else ""
    tally += ", but the run at the speed size failed" if is_wrong_at_size else ""
    if len({test.weight for test in tests} - {0}) > 1:
        passed = sum(test.weight for test in tests if test.passed)
        tally += f", with {passed:g} of {sum(test.weight for test in tests):g} in weight"
    if HIDDEN_TESTS in result.checks_skipped:
        tally += " (only the sample tests were run; the hidden ones decide your grade)"
    if any(finding.kind == "rule" for finding in result.findings):
        return f"{tally}; a broken rule earns 0"
    return tally


def _budget(budget: BudgetResult, language: str | None) -> str:
    bounds = (("at least", budget.min), ("at most", budget.max))
    allowed = " and ".join(
        f"{word} {_figure(bound)}" for word, bound in bounds if bound is not None
    )
    found = f"{budget.counter} is {_figure(budget.value)}"
    if budget.met:
        return f"{found} ({allowed})"
    advice, glossary = budget.advice, LANGUAGES.get(language or "", DEFAULT).glossary
    if names := glossary.names_in(advice):
        advice += f" {glossary.label}, {'; '.join(names)}."
    advice = f"{advice} {glossary.counters.get(budget.counter, '')}".strip()
    return f"{found}; it must be {allowed} for {budget.points:g} points. {advice}".rstrip()


def _speed(speed: SpeedResult) -> str:
    lines = [_ratio(speed) + _share_of_peak(speed), *_how_speed_is_scored(speed)]
    return "\n".join(filter(None, [*lines, _next_tier(speed)]))


def _timed_case(speed: SpeedResult) -> str:
    size = ", ".join(f"{name}={value:,}" for name, value in speed.size.items())
    case = f"{speed.title} ({size})" if speed.title else size
    points = f"{round(speed.score, 2):g} of {round(speed.max_score, 2):g} points"
    return f"{case}: {_ratio(speed)}; {points}. {_next_tier(speed)}".rstrip()


def _ratio(speed: SpeedResult) -> str:
    ratio = f"{speed.ratio:,.3f}".removesuffix("0")
    return f"{ratio} times the reference's time, {ratio_label(speed.basis, speed.approximate)}"


def _how_speed_is_scored(speed: SpeedResult) -> Iterator[str]:
    if speed.approximate:
        yield _WHY_APPROXIMATE
    if speed.formula:
        yield f"The share of the points is {speed.formula}, where ratio is that multiple"


def _next_tier(speed: SpeedResult) -> str:
    if not (tier := speed.next_tier):
        return ""
    text = f"Next tier: {_figure(tier.within)} times or less earns {round(tier.points, 2):g} points"
    return f"{text}, once every budget is met" if tier.needs_budgets else text


def _share_of_peak(speed: SpeedResult) -> str:
    of_peak = speed.share_of_peak
    units = "tensor-core" if of_peak.tensor_cores else "float32"
    shares = ((of_peak.bandwidth, "bandwidth"), (of_peak.flops, f"{units} FLOP/s"))
    reached = [f"{_percent(share)} of peak {limit}" for share, limit in shares if share is not None]
    return f"\nUseful work: {' and '.join(reached)}, {speed.basis}" if reached else ""


def _cpu_gain(gain: CpuGain | None) -> str:
    if gain is None:
        return ""
    # A ratio of two modelled times is good to two digits at best.
    one, every = (float(f"{times:.2g}") for times in (gain.over_one_core, gain.over_all_cores))
    return (
        f"\nGain over a CPU, both modelled: on a whole {gain.card}, {one:,g} times the peak speed "
        f"of one core and {every:,g} times that of {CORES}, without copies to or from the host"
    )


def _percent(share: float) -> str:
    return "under 0.1%" if share < 0.001 else f"{share:.{0 if share >= 0.1 else 1}%}"


def _figure(number: float) -> str:
    return f"{number:,.3f}".rstrip("0").rstrip(".")
