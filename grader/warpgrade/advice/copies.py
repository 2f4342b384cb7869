"""Copies between host and device that carry bytes which the other side has already had."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from warpgrade.advice.remark import NOTABLE_SHARE, Remark, percent, remark
from warpgrade.findings import Place
from warpgrade.protocol.ledger import Entry

_LEAST_BYTES = 1024
_WORDS = {
    ("download", "upload"): (
        "to the device that had only just come from it",
        "Keep the array on the device between kernels, and copy back only the final result.",
    ),
    ("upload", "upload"): (
        "to the device that it had been sent before",
        "Copy the array once, with cuda.to_device or cupy.asarray, and use that copy each time.",
    ),
    ("upload", "download"): (
        "back to the host unchanged",
        "Numba copies each NumPy argument of a kernel both ways: pass it device arrays, and copy "
        "back only the output.",
    ),
    ("download", "download"): (
        "to the host that it had been sent before",
        "Copy the result back once, and keep it.",
    ),
}


def remarks(entries: Sequence[Entry]) -> Iterator[Remark]:
    whole = sum(map(_seconds, entries))
    lines: dict[tuple[Place | None, tuple[str, str]], list[Entry]] = defaultdict(list)
    for earlier, copy in _repeats(entries):
        lines[copy.origin, (earlier.kind, copy.kind)].append(copy)
    for (place, case), copies in lines.items():
        seconds, size = sum(map(_seconds, copies)), sum(copy.size for copy in copies)
        if size >= _LEAST_BYTES and seconds > 0 and seconds >= NOTABLE_SHARE * whole:
            what, remedy = _WORDS[case]
            message = (
                f"This line copies {size:,} bytes {what}. "
                f"It is {percent(seconds / whole)} of the modelled time. {remedy}"
            )
            yield remark("needless-copy", place, message, seconds)


def _seconds(entry: Entry) -> float:
    return entry.modelled_end - entry.modelled_start


def _repeats(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Each needless copy, after the one that makes it so.

    Two kernels may well give one answer, so a download repeats only what passed through the same
    memory while it stayed allocated.
    """
    by_contents: dict[tuple[int, int], Entry] = {}
    by_address: dict[int, Entry] = {}
    for entry in entries:
        if entry.kind == "free":
            by_address.pop(entry.address, None)
        elif entry.kind in ("upload", "download"):
            contents = entry.size, entry.checksum
            earlier = (
                by_contents.get(contents)
                if entry.kind == "upload"
                else by_address.get(entry.address)
            )
            if earlier and (earlier.size, earlier.checksum) == contents:
                yield earlier, entry
            by_address[entry.address] = entry
            by_contents.setdefault(contents, entry)
