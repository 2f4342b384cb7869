"""Grading with minimal feedback, and keeping for staff the result that was redacted."""

import dataclasses
from typing import Literal

from warpgrade.exercise.catalogue import Exercise
from warpgrade.judge.outcomes import Evaluation, Observer
from warpgrade.judge.request import Grading
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import Result


def with_feedback(exercise: Exercise, feedback: Literal["full", "minimal"]) -> Exercise:
    return dataclasses.replace(exercise, spec=dataclasses.replace(exercise.spec, feedback=feedback))


class Witness(Observer):
    """Keeps the evaluation, so that it can be scored a second time without running anything."""

    found: Evaluation | None = None
    reference: Ledger | None = None

    def evaluated(self, found: Evaluation, reference: Ledger | None, *, on_card: bool) -> None:
        self.found, self.reference = found, reference or self.reference

    def full_result(self, grading: Grading) -> Result | None:
        """None if the submission could not be read, so that no test ran."""
        # Imported late, since a server loads this module and never grades.
        from warpgrade.judge.baseline import Baseline
        from warpgrade.judge.explain.explanation import explained
        from warpgrade.judge.scoring import score

        if self.found is None:
            return None
        spec = with_feedback(grading.exercise, "full").spec
        found = explained(self.found, spec, program=None)
        return score(grading.result, spec, found, Baseline((), self.reference))
