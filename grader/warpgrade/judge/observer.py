"""A way to see more of a grading than its result holds."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warpgrade.judge.answer import Answer
    from warpgrade.judge.arguments import Arguments
    from warpgrade.judge.examination import Examination
    from warpgrade.protocol.ledger import Ledger


class Observer:
    """Ignores everything. A subclass hears of the submission only, never of the reference."""

    timings = 1
    """How many times the ratio is measured on a card. The first one scores."""

    def answered(self, test: str, call: "Arguments", answer: "Answer", *, on_card: bool) -> None:
        """For each call of `solve` in a test. Both devices get the same arguments."""

    def examined(self, found: "Examination", reference: "Ledger | None", *, on_card: bool) -> None:
        """After the virtual GPU, and again after the card."""
