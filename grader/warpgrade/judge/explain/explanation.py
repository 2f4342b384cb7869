"""Picks the wrong value to explain, and gathers what the device and the patterns can tell of it."""

import contextlib
import dataclasses
import os
import traceback
import warnings
from collections.abc import Iterator

from warpgrade.exercise.spec import Spec
from warpgrade.judge.explain import wording
from warpgrade.judge.explain.comparison import Comparison, Index
from warpgrade.judge.explain.positions import pattern_of_positions, short_launch
from warpgrade.judge.explain.values import common_factor, pattern_of_values, small_errors
from warpgrade.judge.harness.answer import WrongOutput
from warpgrade.judge.outcomes import Evaluation, Explanation, TestOutcome
from warpgrade.judge.session.program import Program
from warpgrade.protocol.tracing import Provenance

MAX_TESTS_SEARCHED = 6
MAX_SEARCHED_VALUES = 2**22
"""A larger output is not searched for a pattern, which takes several copies of it."""


def explained(found: Evaluation, spec: Spec, program: Program | None) -> Evaluation:
    """Add an explanation of the first wrong output, if there is one. No score depends on it.

    With a `program`, which must be on the virtual GPU, the value is traced to its line.
    """
    outcomes = found.all_outcomes
    failed = [outcome for outcome in outcomes if outcome.complaint and not outcome.finding]
    findings = (found.fault, *(outcome.finding for outcome in outcomes))
    breaks_a_rule = any(finding and finding.kind == "rule" for finding in findings)
    if not failed or found.explanation or breaks_a_rule or spec.feedback == "minimal":
        return found
    if any(outcome.fatal for outcome in outcomes):
        program = None
    explanation = None
    with _never_failing():
        explanation = _explain(failed, spec, program)
    if explanation and any(findings):  # An error says more than a hint for beginning would.
        explanation = dataclasses.replace(explanation, is_unstarted=False)
    return dataclasses.replace(found, explanation=explanation)


@contextlib.contextmanager
def _never_failing() -> Iterator[None]:
    """The failure of an explanation must leave the verdict as it is."""
    try:
        yield
    except Exception:
        if os.environ.get("WARPGRADE_DEBUG"):
            traceback.print_exc()


def _explain(failed: list[TestOutcome], spec: Spec, program: Program | None) -> Explanation | None:
    outputs = [(it.wrong_output, it.launches) for it in failed if it.wrong_output]
    # The largest calls show patterns best.
    later = sorted(outputs[1:], key=lambda each: -_call_bytes(each[0]))[: MAX_TESTS_SEARCHED - 1]
    compared = [Comparison.of(spec, *each) for each in (*outputs[:1], *later)]
    if not compared:
        return None
    first, pattern = compared[0], ""
    index, provenance = _trace(first, program)
    if not (provenance and provenance.non_finite):
        with _never_failing(), warnings.catch_warnings(action="ignore"):
            pattern = _pattern(compared)
    finding = wording.finding_for(first, index, provenance, pattern)
    is_unstarted = all(each.is_untouched for each in compared)
    return Explanation(finding, provenance.trace if provenance else None, is_unstarted)


def _trace(each: Comparison, program: Program | None) -> tuple[Index, Provenance | None]:
    """Trace the first wrong value. A later one is taken instead if a NaN or infinity made it."""
    index, provenance = each.output.mismatch.index, None
    with _never_failing():
        provenance = program.find_origin(each.output, index) if program else None
        later = each.first_spoilt()
        if program and provenance and not provenance.non_finite and later and later != index:
            other = program.find_origin(each.output, later)
            if other and other.non_finite:
                return later, other
    return index, provenance


def _pattern(compared: list[Comparison]) -> str:
    """The pattern of the first failed test, or else of the largest."""
    searched = [it for it in compared if it.wrong.size <= MAX_SEARCHED_VALUES]
    if not (searched := [it for it in searched if not it.output.is_presumed]):
        return ""
    first, largest = searched[0], max(searched, key=lambda each: _call_bytes(each.output))
    # A few wrong elements lie in some pattern by chance, so a larger test must bear it out.
    # So may those that rounding happens to leave right.
    rounding = small_errors(searched)
    is_placed = not rounding and (short_launch(first) or pattern_of_positions(largest))
    searches = [(pattern_of_values, first), (pattern_of_values, largest)]
    searches += [(pattern_of_positions, each) for each in (first, largest) if is_placed]
    for search, each in dict.fromkeys(searches):
        if pattern := search(each):
            call = each.output.call.describe()
            is_first = each is compared[0] or not call
            return pattern if is_first else f"With {call}, {pattern[0].lower()}{pattern[1:]}"
    return common_factor(searched) or rounding


def _call_bytes(output: WrongOutput) -> int:
    return sum(layout.nbytes for layout in output.call.layouts.values())
