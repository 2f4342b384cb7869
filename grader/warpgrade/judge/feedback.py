"""What a student is told: each mistake once, and cut to size."""

import dataclasses
from collections.abc import Iterable, Mapping

from warpgrade.findings import Finding
from warpgrade.judge.correctness import TestOutcome
from warpgrade.judge.examination import Examination
from warpgrade.result import TestResult
from warpgrade.text import printable, shorten

MAX_MESSAGE_CHARACTERS = 2000
MAX_NAME_CHARACTERS = 200
MAX_PRINTED_CHARACTERS = 4000
MAX_FINDINGS = 20


def findings_of(examined: Examination, sources: Mapping[str, str]) -> tuple[Finding, ...]:
    """Errors first. Advice is for code that works, and that of the speed size is worth most."""
    found = [examined.fault, *(trial.finding for trial in examined.all_trials)]
    if examined.correct:
        found += [remark for trial in reversed(examined.all_trials) for remark in trial.advice]
    distinct: dict[object, Finding] = {}
    for finding in (_tidy(item, sources) for item in found if item):
        lines = frozenset((finding.line, finding.other_line))
        distinct.setdefault((finding.kind, finding.file, lines), finding)
    return tuple(distinct.values())[:MAX_FINDINGS]


def tests_of(
    examined: Examination, sources: Mapping[str, str], *, minimal: bool
) -> Iterable[TestResult]:
    number = 0
    for trial in examined.all_trials:
        name, title = trial.case.name, trial.case.title
        if trial is examined.speed_trial:
            name, title = "speed-size", f"At the speed size: {title}"
        if minimal and not trial.case.sample:
            number += 1
            name, title = f"hidden-{number}", f"Hidden test {number}"
        yield TestResult(name, title, trial.passed, trial.skipped, _message(trial, sources))


def printed_by(examined: Examination) -> str:
    """What the import printed, and one test: the first that failed, if it printed anything."""
    trials = sorted(examined.all_trials, key=lambda trial: trial.passed)
    printed = examined.printed + next((trial.printed for trial in trials if trial.printed), "")
    return _cut(printed, MAX_PRINTED_CHARACTERS)


def _message(trial: TestOutcome, sources: Mapping[str, str]) -> str:
    if trial.skipped:
        return "Not run, because of an earlier error."
    if trial.finding is None:
        return _cut(trial.complaint, MAX_MESSAGE_CHARACTERS)
    finding = _tidy(trial.finding, sources)
    place = f" at {finding.file}:{finding.line}" if finding.line else ""
    return f"{finding.kind}{place}: {finding.message}"


def _tidy(finding: Finding, sources: Mapping[str, str]) -> Finding:
    """Any of a finding's text and places may have come from the runner, so none is trusted."""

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
