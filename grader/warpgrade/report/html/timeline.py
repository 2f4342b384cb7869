"""Copies and launches along modelled time, one track for each stream."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from warpgrade.protocol.ledger import Entry, Ledger

MAX_TRACKS = 8
MAX_ACTIVITIES = 8
MERGE_BELOW = 1 / 200
"""Work of one kind that lies within this share of the axis is drawn as one bar."""

_KINDS = {
    "launch": "launch",
    "upload": "copy to the device",
    "download": "copy to the host",
    "copy": "copy on the device",
    "fill": "fill",
}


@dataclass(frozen=True)
class Bar:
    kind: str
    start: float
    end: float
    """`start` and `end` are shares of the axis."""


@dataclass(frozen=True)
class Track:
    name: str
    bars: tuple[Bar, ...]


@dataclass(frozen=True)
class Activity:
    """All launches of one kernel, or all copies of one kind."""

    kind: str
    name: str
    count: int
    seconds: float
    longest: Entry
    moved_bytes: int


@dataclass(frozen=True)
class Timeline:
    tracks: tuple[Track, ...]
    activities: tuple[Activity, ...]
    more_activities: int
    seconds: float
    reference_seconds: float
    """Only the reference's total is shown, since its launches would reveal how it works."""
    axis_seconds: float


def timeline(ledger: Ledger, reference: Ledger | None) -> Timeline | None:
    work = [entry for entry in ledger.entries if entry.kind in _KINDS and _seconds(entry) > 0]
    if not work:
        return None
    reference_seconds = reference.modelled_seconds if reference else 0.0
    axis = max(ledger.modelled_seconds, reference_seconds)
    origin = min(entry.modelled_start for entry in work)
    tracks = (Track(name, _bars(each, origin, axis)) for name, each in _by_stream(work).items())
    activities = _activities(work)
    return Timeline(
        tuple(tracks),
        tuple(activities[:MAX_ACTIVITIES]),
        len(activities[MAX_ACTIVITIES:]),
        ledger.modelled_seconds,
        reference_seconds,
        axis,
    )


def _seconds(entry: Entry) -> float:
    return entry.modelled_end - entry.modelled_start


def _by_stream(work: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Group work by stream, numbering streams by first use, as handles mean nothing to a reader."""
    names = {0: "default stream"}
    several = any(entry.device for entry in work)
    tracks: dict[str, list[Entry]] = {}
    for entry in sorted(work, key=lambda entry: (entry.device, entry.stream > 0)):
        numbered = f"stream {len(names)}" if len(names) <= MAX_TRACKS else "other streams"
        name = names.setdefault(max(entry.stream, 0), numbered)
        tracks.setdefault(f"GPU {entry.device}, {name}" if several else name, []).append(entry)
    return tracks


def _bars(work: Sequence[Entry], origin: float, axis: float) -> tuple[Bar, ...]:
    bars: list[Bar] = []
    for entry in sorted(work, key=lambda entry: (entry.kind, entry.modelled_start)):
        start, end = ((time - origin) / axis for time in (entry.modelled_start, entry.modelled_end))
        if bars and bars[-1].kind == entry.kind and end - bars[-1].start < MERGE_BELOW:
            start = bars.pop().start
        bars.append(Bar(entry.kind, start, end))
    return tuple(bars)


def _activities(work: Sequence[Entry]) -> list[Activity]:
    def identity(entry: Entry) -> tuple[str, str]:
        if entry.kind in ("upload", "download"):
            return entry.kind, f"{_KINDS[entry.kind]}, {'pinned' if entry.pinned else 'pageable'}"
        return entry.kind, entry.kernel or _KINDS[entry.kind]

    activities = []
    for (kind, name), group in itertools.groupby(sorted(work, key=identity), key=identity):
        each = list(group)
        seconds, moved = sum(map(_seconds, each)), sum(entry.size for entry in each)
        activities.append(Activity(kind, name, len(each), seconds, max(each, key=_seconds), moved))
    return sorted(activities, key=lambda activity: -activity.seconds)
