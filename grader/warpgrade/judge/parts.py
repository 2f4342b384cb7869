"""Joins what is graded apart: the results of an exercise's parts, and its timed calls."""

import dataclasses
from collections.abc import Iterable, Sequence

from warpgrade.judge.feedback import MAX_PRINTED_CHARACTERS
from warpgrade.protocol.counters import combine
from warpgrade.protocol.ledger import Entry, Ledger
from warpgrade.result import EntryResult, Result, evidence_of, slowest, with_evidence
from warpgrade.text import shorten


def joined(blank: Result, results: Sequence[tuple[str, Result]]) -> Result:
    """`results` has each part's name. `blank` says what was graded, for the whole exercise."""
    parts = [result for _, result in results]
    whole = dataclasses.replace(blank, sandbox=parts[-1].sandbox, device=parts[-1].device)
    whole = with_evidence(whole, runner_killed=any(evidence_of(it).runner_killed for it in parts))
    if error := next((result.error for result in parts if result.status == "error"), None):
        return dataclasses.replace(whole, error=error)
    full_marks = all(result.status == "passed" for result in parts)
    correct = all(result.correct for result in parts)
    speeds = tuple(speed for result in parts for speed in result.speeds)
    findings = dict.fromkeys(finding for result in parts for finding in result.findings)
    printed = "".join(dict.fromkeys(result.printed for result in parts))
    whole = dataclasses.replace(
        whole,
        status="passed" if full_marks else "failed",
        score=whole.max_score if full_marks else round(sum(it.score or 0 for it in parts), 6),
        correct=correct,
        tests=tuple(test for result in parts for test in result.tests),
        findings=tuple(sorted(findings, key=lambda finding: finding.severity != "error")),
        speed=slowest(speeds) if correct else None,
        speeds=speeds,
        parts=tuple(row for result in parts for row in result.parts),
        budgets=tuple(budget for result in parts for budget in result.budgets),
        entries=tuple(
            EntryResult(
                name, evidence_of(it).title, it.score or 0, it.max_score, it.correct, it.findings
            )
            for name, it in results
        ),
        printed=shorten(printed, MAX_PRINTED_CHARACTERS),
        checks_skipped=tuple(dict.fromkeys(it for result in parts for it in result.checks_skipped)),
    )
    if unredacted := [(name, full) for name, it in results if (full := evidence_of(it).unredacted)]:
        whole = with_evidence(whole, unredacted=joined(blank, unredacted))
    return _with_joined_evidence(whole, parts)


def _with_joined_evidence(whole: Result, parts: Sequence[Result]) -> Result:
    """The profiles of all parts that have one, and what explains the first wrong answer."""
    evidence = [evidence_of(result) for result in parts]
    profiled = [each for each in evidence if each.ledger]
    wrong = next((each for each in evidence if each.mismatch), evidence_of(whole))
    return with_evidence(
        whole,
        ledger=one_after_another(each.ledger for each in profiled),
        reference_ledger=one_after_another(each.reference_ledger for each in profiled),
        mismatch=wrong.mismatch,
        trace=wrong.trace,
        is_unstarted=all(each.is_unstarted for each in evidence),
    )


def one_after_another(ledgers: Iterable[Ledger | None]) -> Ledger | None:
    """Several calls on one timeline, for a report."""
    present = list(filter(None, ledgers))
    if len(present) < 2:
        return next(iter(present), None)
    entries: list[Entry] = []
    now = 0.0
    for ledger in present:
        starts = (entry.modelled_start for entry in ledger.entries if entry.modelled_end)
        shift = now - min(starts, default=0.0)
        entries += (
            dataclasses.replace(
                it, modelled_start=it.modelled_start + shift, modelled_end=it.modelled_end + shift
            )
            if it.modelled_end
            else it
            for it in ledger.entries
        )
        now += ledger.modelled_seconds
    peak_bytes = max(ledger.peak_bytes for ledger in present)
    counters = combine(ledger.counters for ledger in present)
    return Ledger(tuple(entries), peak_bytes=peak_bytes, counters=counters)
