"""Engines that take turns where they could work at once: two devices, or the bus's two ways."""

from collections.abc import Iterator, Sequence

from warpgrade.advice.remark import Remark, percent, remark
from warpgrade.protocol.ledger import Entry, Ledger

# Overlap costs a rewrite, and the data's dependencies may forbid it, so it must promise a lot.
_WORTH_A_REWRITE = 0.3
_LEAST_BYTES = 2**16
_ROUNDING = 1.001


def remarks(entries: Sequence[Entry]) -> Iterator[Remark]:
    work = tuple(entry for entry in entries if entry.modelled_end > entry.modelled_start)
    whole = Ledger(work).modelled_seconds
    if len({entry.device for entry in work}) > 1:
        first, second = ([e for e in work if e.device == device] for device in (0, 1))
        what = "The two devices take turns: each is idle while the other works."
        remedy = (
            "Queue each device's copies and launches on a stream of its own, from pinned memory, "
            "and wait only once both have their work."
        )
    else:
        pinned = [entry for entry in work if entry.pinned]
        first, second = ([e for e in pinned if e.kind == kind] for kind in ("upload", "download"))
        if sum(entry.size for entry in second) < _LEAST_BYTES:
            return
        what = "Copies in and copies out take turns, though the bus can do both at once."
        remedy = (
            "If a part of the output needs only a part of the input, cut the data into chunks, "
            "queue each on a stream of its own, and wait only at the end."
        )
    saving = min(_busy(first), _busy(second))
    take_turns = _ROUNDING * _busy([*first, *second]) >= _busy(first) + _busy(second)
    if take_turns and saving > _WORTH_A_REWRITE * whole:
        later = max(first[0], second[0], key=lambda entry: entry.modelled_start)
        cost = f"Overlap could save up to {percent(saving / whole)} of the modelled time."
        yield remark("no-overlap", later.origin, f"{what} {cost} {remedy}", saving)


def _busy(entries: Sequence[Entry]) -> float:
    """The time during which any of them runs."""
    seconds = reached = 0.0
    for entry in sorted(entries, key=lambda entry: entry.modelled_start):
        seconds += max(entry.modelled_end - max(entry.modelled_start, reached), 0)
        reached = max(reached, entry.modelled_end)
    return seconds
