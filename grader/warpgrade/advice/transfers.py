"""Advice on copies: needless ones, pageable ones, and work that could overlap but does not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from warpgrade.advice.schema import NOTABLE_SHARE, Advice, advice_at, capped_percent
from warpgrade.findings import Place
from warpgrade.languages import remedies_at
from warpgrade.languages.schema import Remedies
from warpgrade.protocol.ledger import Entry, Ledger

_MIN_COPY_BYTES = 1024

# Overlap takes a rewrite, and data dependencies may rule it out, so the saving must be large.
_MIN_OVERLAP_SHARE = 0.3
_MIN_OVERLAP_BYTES = 2**16
_ROUNDING = 1.001


def copy_advice(entries: Sequence[Entry]) -> Iterator[Advice]:
    """Advise on copies between host and device of bytes that the other side has already had."""
    whole = sum(map(_seconds, entries))
    lines: dict[tuple[Place | None, tuple[str, str]], list[Entry]] = defaultdict(list)
    for earlier, copy in _repeated_copies(entries):
        lines[copy.origin, (earlier.kind, copy.kind)].append(copy)
    for (place, case), copies in lines.items():
        seconds, size = sum(map(_seconds, copies)), sum(copy.size for copy in copies)
        if size >= _MIN_COPY_BYTES and seconds > 0 and seconds >= NOTABLE_SHARE * whole:
            what, remedy = _needless_copies(_remedies(place, entries))[case]
            message = (
                f"This line copies {size:,} bytes {what}. "
                f"Leaving that out would save {capped_percent(seconds / whole)} of the modelled "
                f"time. {remedy}"
            )
            yield advice_at("needless-copy", place, message, seconds)


def _needless_copies(remedies: Remedies) -> dict[tuple[str, str], tuple[str, str]]:
    """What happened and what to try, by the kinds of the earlier copy and of the repeat."""
    return {
        ("download", "upload"): (
            "to the device that had only just come from it",
            "Keep the array on the device between kernels, and copy back only the final result.",
        ),
        ("upload", "upload"): ("to the device that it had been sent before", remedies.copy_in_once),
        ("upload", "download"): ("back to the host unchanged", remedies.copy_back_less),
        ("download", "download"): (
            "to the host that it had been sent before",
            "Copy the result back once, and keep it.",
        ),
    }


def _remedies(place: Place | None, entries: Sequence[Entry]) -> Remedies:
    return remedies_at(place, (entry.language for entry in entries))


def _seconds(entry: Entry) -> float:
    return entry.modelled_end - entry.modelled_start


def _repeated_copies(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Yield each needless copy as a pair: the earlier copy of the same bytes, then the repeat.

    Two kernels may produce the same output, so a download counts as a repeat only of a copy at the
    same address, with no free in between.
    """
    by_contents: dict[tuple[int, int], Entry] = {}
    by_address: dict[int, Entry] = {}
    for entry in entries:
        if entry.kind == "free":
            by_address.pop(entry.address, None)
        elif entry.kind in ("upload", "download"):
            contents = entry.size, entry.checksum
            is_upload = entry.kind == "upload"
            earlier = by_contents.get(contents) if is_upload else by_address.get(entry.address)
            if earlier and (earlier.size, earlier.checksum) == contents:
                yield earlier, entry
            by_address[entry.address] = entry
            by_contents.setdefault(contents, entry)


def pageable_advice(entries: Sequence[Entry]) -> Iterator[Advice]:
    """Advise on pageable copies in a program that copies on streams, where they stop overlap."""
    copies = [entry for entry in entries if entry.kind in ("upload", "download")]
    has_streams = any(copy.stream > 0 for copy in copies)
    lines: dict[tuple[Place | None, str], list[Entry]] = defaultdict(list)
    for copy in copies:
        if has_streams and not copy.pinned:
            lines[copy.origin, copy.kind].append(copy)
    whole = Ledger(tuple(entries)).modelled_seconds
    for (place, kind), slow in lines.items():
        seconds, size = _busy_seconds(slow), sum(copy.size for copy in slow)
        if size >= _MIN_OVERLAP_BYTES and seconds > NOTABLE_SHARE * whole:
            remedies, is_upload = _remedies(place, entries), kind == "upload"
            message = (
                f"This line copies {size:,} bytes {'from' if is_upload else 'to'} pageable memory, "
                "which is slower than pinned memory and makes the host wait, even on a stream. The "
                f"copies run for {capped_percent(seconds / whole)} of the modelled time. "
                + (remedies.pin_upload if is_upload else remedies.pin_download)
            )
            yield advice_at("pageable-copy", place, message, seconds)


def overlap_advice(entries: Sequence[Entry]) -> Iterator[Advice]:
    """Advise if two devices, or uploads and downloads, take turns but could run at once."""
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
        if sum(entry.size for entry in second) < _MIN_OVERLAP_BYTES:
            return
        what = "Copies in and copies out take turns, though the bus can do both at once."
        remedy = (
            "If a part of the output needs only a part of the input, cut the data into chunks, "
            "queue each on a stream of its own, and wait only at the end."
        )
    busy = _busy_seconds(first), _busy_seconds(second)
    saving = min(busy)
    take_turns = _ROUNDING * _busy_seconds([*first, *second]) >= sum(busy)
    if take_turns and saving > _MIN_OVERLAP_SHARE * whole:
        later = max(first[0], second[0], key=lambda entry: entry.modelled_start)
        cost = f"Overlap could save up to {capped_percent(saving / whole)} of the modelled time."
        yield advice_at("no-overlap", later.origin, f"{what} {cost} {remedy}", saving)


def _busy_seconds(entries: Sequence[Entry]) -> float:
    """The time during which at least one of the entries runs."""
    seconds = reached = 0.0
    for entry in sorted(entries, key=lambda entry: entry.modelled_start):
        seconds += max(entry.modelled_end - max(entry.modelled_start, reached), 0)
        reached = max(reached, entry.modelled_end)
    return seconds
