"""Advice on speed: what costs a program time, at which line, and what to try."""

from collections.abc import Sequence

from warpgrade.advice.kernels import kernel_advice
from warpgrade.advice.transfers import copy_advice, overlap_advice, pageable_advice
from warpgrade.findings import Finding
from warpgrade.protocol.ledger import Entry

MAX_ADVICE = 8


def advise(entries: Sequence[Entry]) -> tuple[Finding, ...]:
    """Advise on a ledger counted on the virtual GPU, with the largest saving first."""
    advisers = (kernel_advice, copy_advice, pageable_advice, overlap_advice)
    found = [advice for adviser in advisers for advice in adviser(entries)]
    found.sort(key=lambda advice: advice.seconds, reverse=True)
    return tuple(advice.finding for advice in found[:MAX_ADVICE])
