"""A ledger on the wire. Entries that differ only in sizes and times are sent once."""

import dataclasses
import math
import operator
import struct
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from warpgrade.findings import Place
from warpgrade.protocol.channel import MAX_JSON_BYTES
from warpgrade.protocol.codec import ProtocolError, changed, to_json
from warpgrade.protocol.counters import COUNTERS, combine
from warpgrade.protocol.ledger import Entry, Ledger, LineProfile, Profile

MAX_ROWS = 2**20
PROFILES_BYTES = MAX_JSON_BYTES - 2**20
_BRIEF_BYTES = 200
"""The most JSON for a profile without its lines and wastes, which take kilobytes."""
_OWN_FIELDS = ("modelled_start", "modelled_end", "address", "checksum", "size")
_ROW = struct.Struct("<IIIIIddQQQ")
"""The numbers of an entry's pattern and its profile, its grid, and then its own fields."""
_COUNTERS = struct.Struct(f"<{len(COUNTERS)}d")
"""NaN stands for a counter that a profile lacks."""
_own = operator.attrgetter(*_OWN_FIELDS)
_shared = operator.attrgetter(
    *(
        each.name
        for each in dataclasses.fields(Entry)
        if each.name not in ("profile", "grid", *_OWN_FIELDS)
    )
)


@dataclass(frozen=True)
class PackedLedger:
    rest: Ledger
    """Its entries are the patterns."""
    profiles: tuple[Profile | None, ...]
    counters: bytes = field(repr=False)
    """Those of each profile."""
    rows: bytes = field(repr=False)


def pack(ledger: Ledger) -> PackedLedger:
    patterns: dict[object, tuple[int, Entry]] = {}
    profiles: dict[int, tuple[int, Profile | None]] = {}
    rows, previous, row = [], None, b""
    for entry in _with_less_detail(ledger.entries):
        if entry is not previous:
            pattern, _ = patterns.setdefault(_shared(entry), (len(patterns), entry))
            profile, _ = profiles.setdefault(id(entry.profile), (len(profiles), entry.profile))
            previous, row = entry, _ROW.pack(pattern, profile, *entry.grid, *_own(entry))
        rows.append(row)
    bare = tuple(changed(entry, profile=None) for _, entry in patterns.values())
    distinct = [profile for _, profile in profiles.values()]
    counters = (each.counters if each else {} for each in distinct)
    return PackedLedger(
        dataclasses.replace(ledger, entries=bare),
        tuple(each and changed(each, counters={}) for each in distinct),
        b"".join(_COUNTERS.pack(*(it.get(name, math.nan) for name in COUNTERS)) for it in counters),
        b"".join(rows),
    )


def _with_less_detail(entries: Sequence[Entry]) -> list[Entry]:
    """Of a kernel's launches whose lines do not fit, the slowest gets the sums for them all."""
    distinct = {id(entry.profile): entry.profile for entry in entries if entry.profile}
    room, brief = PROFILES_BYTES - _BRIEF_BYTES * len(distinct), {}
    for profile in sorted(distinct.values(), key=lambda each: -each.modelled_seconds):
        if room >= 0:
            room -= len(to_json((profile.lines, profile.wastes), []))
        if room < 0:
            brief[id(profile)] = changed(profile, lines=(), wastes=())
    shortened, by_kernel = list(entries), defaultdict[str, dict[int, Profile]](dict)
    for index, entry in enumerate(entries if brief else ()):
        if entry.profile and id(entry.profile) in brief:
            shortened[index] = changed(entry, profile=brief[id(entry.profile)])
            by_kernel[entry.digest][index] = entry.profile
    for profiles in by_kernel.values():
        index, slowest = max(profiles.items(), key=lambda item: item[1].modelled_seconds)
        lines = _summed_lines(list(profiles.values()))
        shortened[index] = changed(entries[index], profile=changed(slowest, lines=lines))
    return shortened


def _summed_lines(profiles: Sequence[Profile]) -> tuple[LineProfile, ...]:
    by_place: dict[Place | None, list[LineProfile]] = defaultdict(list)
    for profile in profiles:
        for line in profile.lines:
            by_place[line.place].append(line)
    return tuple(
        changed(
            max(lines, key=lambda line: line.worst_request.cost if line.worst_request else 0),
            counters=combine(line.counters for line in lines),
            modelled_seconds=sum(line.modelled_seconds for line in lines),
        )
        for lines in by_place.values()
    )


def unpack(packed: PackedLedger) -> Ledger:
    if len(packed.rows) > MAX_ROWS * _ROW.size:
        raise ProtocolError("a ledger is too long")
    rows: dict[tuple[Any, ...], Entry] = {}
    entries = []
    try:
        pairs = zip(packed.profiles, _COUNTERS.iter_unpack(packed.counters), strict=True)
        profiles = [each and changed(each, counters=_named(values)) for each, values in pairs]
        for row in _ROW.iter_unpack(packed.rows):
            if (entry := rows.get(row)) is None:
                own = dict(zip(_OWN_FIELDS, row[5:], strict=True))
                pattern, profile = packed.rest.entries[row[0]], profiles[row[1]]
                entry = rows[row] = changed(pattern, profile=profile, grid=row[2:5], **own)
            entries.append(entry)
    except (struct.error, IndexError, ValueError) as error:
        raise ProtocolError("a ledger's rows are damaged") from error
    return dataclasses.replace(packed.rest, entries=tuple(entries))


def _named(values: Sequence[float]) -> dict[str, float]:
    return {name: it for name, it in zip(COUNTERS, values, strict=True) if not math.isnan(it)}
