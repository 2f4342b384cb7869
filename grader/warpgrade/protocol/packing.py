"""A ledger on the wire. Entries that differ only in their times, as in a loop, are sent once."""

import dataclasses
import operator
import struct
from dataclasses import dataclass, field
from typing import Any

from warpgrade.protocol.codec import ProtocolError, changed
from warpgrade.protocol.ledger import Entry, Ledger, Profile

MAX_ROWS = 2**20
_OWN_FIELDS = ("modelled_start", "modelled_end", "address", "checksum")
_ROW = struct.Struct("<IIddQQ")
"""The numbers of an entry's pattern and its profile, and then its own fields."""
_own = operator.attrgetter(*_OWN_FIELDS)
_shared = operator.attrgetter(
    *(it.name for it in dataclasses.fields(Entry) if it.name not in ("profile", *_OWN_FIELDS))
)


@dataclass(frozen=True)
class PackedLedger:
    rest: Ledger
    """Its entries are the patterns."""
    profiles: tuple[Profile | None, ...]
    rows: bytes = field(repr=False)


def pack(ledger: Ledger) -> PackedLedger:
    patterns: dict[object, tuple[int, Entry]] = {}
    profiles: dict[int, tuple[int, Profile | None]] = {}
    rows, previous, row = [], None, b""
    for entry in ledger.entries:
        if entry is not previous:
            pattern, _ = patterns.setdefault(_shared(entry), (len(patterns), entry))
            profile, _ = profiles.setdefault(id(entry.profile), (len(profiles), entry.profile))
            previous, row = entry, _ROW.pack(pattern, profile, *_own(entry))
        rows.append(row)
    bare = tuple(dataclasses.replace(entry, profile=None) for _, entry in patterns.values())
    distinct = tuple(profile for _, profile in profiles.values())
    return PackedLedger(dataclasses.replace(ledger, entries=bare), distinct, b"".join(rows))


def unpack(packed: PackedLedger) -> Ledger:
    if len(packed.rows) > MAX_ROWS * _ROW.size:
        raise ProtocolError("a ledger is too long")
    rows: dict[tuple[Any, ...], Entry] = {}
    entries = []
    try:
        for row in _ROW.iter_unpack(packed.rows):
            if (entry := rows.get(row)) is None:
                own = dict(zip(_OWN_FIELDS, row[2:], strict=True))
                pattern, profile = packed.rest.entries[row[0]], packed.profiles[row[1]]
                entry = rows[row] = changed(pattern, profile=profile, **own)
            entries.append(entry)
    except (struct.error, IndexError) as error:
        raise ProtocolError("a ledger's rows are damaged") from error
    return dataclasses.replace(packed.rest, entries=tuple(entries))
