"""Remarks on speed, each at its line, with the one that would save most time first."""

from collections.abc import Sequence

from warpgrade.advice import copies, kernels, overlap
from warpgrade.findings import Finding
from warpgrade.protocol.ledger import Entry

MAX_REMARKS = 8


def advise(entries: Sequence[Entry]) -> tuple[Finding, ...]:
    """`entries` are a ledger's, counted on the virtual GPU."""
    remarks = [*kernels.remarks(entries), *copies.remarks(entries), *overlap.remarks(entries)]
    remarks.sort(key=lambda remark: remark.seconds, reverse=True)
    return tuple(remark.finding for remark in remarks[:MAX_REMARKS])
