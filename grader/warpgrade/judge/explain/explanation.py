"""Picks the wrong value to explain, and gathers what the device and the patterns can tell of it."""

import contextlib
import dataclasses
import os
import traceback
import warnings
from collections.abc import Iterator

from warpgrade.exercise.spec import Spec
from warpgrade.judge.explain import wording
from warpgrade.judge.explain.comparison import Comparison
from warpgrade.judge.explain.positions import pattern_of_positions
from warpgrade.judge.explain.values import common_factor, pattern_of_values, small_errors
from warpgrade.judge.outcomes import Evaluation, Explanation, TestOutcome
from warpgrade.judge.session.program import Program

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
    compared = [Comparison.of(spec, *each) for each in outputs[:MAX_TESTS_SEARCHED]]
    if not compared:
        return None
    first, provenance, pattern = compared[0], None, ""
    index = first.most_telling()
    with _never_failing():
        provenance = program.find_origin(first.output, index) if program else None
    if not (provenance and provenance.non_finite):
        with _never_failing(), warnings.catch_warnings(action="ignore"):
            pattern = _pattern(compared)
    finding = wording.finding_for(first, index, provenance, pattern)
    is_unstarted = all(each.is_untouched for each in compared)
    return Explanation(finding, provenance.trace if provenance else None, is_unstarted)


def _pattern(compared: list[Comparison]) -> str:
    """The first test may be too small to show one, so a later test's will do."""
    searched = [it for it in compared if it.wrong.size <= MAX_SEARCHED_VALUES]
    searched = [it for it in searched if not it.output.is_presumed]
    for each in searched:
        if pattern := pattern_of_values(each) or pattern_of_positions(each):
            call = each.output.call.describe()
            is_first = each is compared[0] or not call
            return pattern if is_first else f"With {call}, {pattern[0].lower()}{pattern[1:]}"
    return (common_factor(searched) or small_errors(searched)) if searched else ""
