"""One warp's addresses: over the sectors of global memory, or the banks of shared memory."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from warpgrade.findings import Place
from warpgrade.protocol.ledger import Request
from warpgrade.report.costs import LineCost
from warpgrade.text import source_line

SECTOR_BYTES, BANKS, BANK_BYTES = 32, 32, 4
MAX_PICTURES = 3
MIN_SHARE = 0.02
"""A line with a smaller share of the time gets no picture."""


@dataclass(frozen=True)
class Sector:
    lanes: str
    pieces: tuple[tuple[int, int], ...]
    """The start and length, in bytes, of each piece that some lane asks for."""
    follows_gap: bool


@dataclass(frozen=True)
class WarpPicture:
    place: Place
    source: str
    request: Request
    active_lanes: int
    stride: int | None
    """Bytes from each active lane to the next, if that is always the same."""
    fewest: int
    """The cost that the same bytes would have if they lay side by side."""
    sectors: tuple[Sector, ...]
    bank_depths: tuple[int, ...]
    """How many different words each bank is asked for."""

    @property
    def wastes_bytes(self) -> bool:
        return any(len(each.pieces) * self.request.width < SECTOR_BYTES for each in self.sectors)


def warp_pictures(costs: Mapping[Place, LineCost], sources: Mapping[str, str]) -> list[WarpPicture]:
    """Picture the worst request of each of the costliest lines, costliest first."""
    ranked = sorted(costs.items(), key=lambda item: (-item[1].seconds, item[0]))
    pictures = (
        _picture(place, source_line(sources[place.file], place.line), cost.worst_request)
        for place, cost in ranked
        if cost.worst_request and cost.share >= MIN_SHARE
    )
    return list(itertools.islice(pictures, MAX_PICTURES))


def _picture(place: Place, source: str, request: Request) -> WarpPicture:
    offsets = [offset for offset in request.offsets if offset is not None]
    strides = {after - before for before, after in itertools.pairwise(offsets)}
    wanted = len(set(offsets)) * request.width
    is_global = request.space == "global"
    return WarpPicture(
        place,
        source.strip(),
        request,
        active_lanes=len(offsets),
        stride=strides.pop() if len(strides) == 1 else None,
        fewest=math.ceil(wanted / (SECTOR_BYTES if is_global else BANKS * BANK_BYTES)),
        sectors=tuple(_sectors(request)) if is_global else (),
        bank_depths=() if is_global else _bank_depths(offsets, request.width),
    )


def _sectors(request: Request) -> Iterator[Sector]:
    touched: dict[int, dict[int, int]] = defaultdict(dict)
    for lane, offset in enumerate(request.offsets):
        if offset is not None:
            touched[offset // SECTOR_BYTES][lane] = offset % SECTOR_BYTES
    for index, starts in sorted(touched.items()):
        pieces = tuple((start, request.width) for start in sorted(set(starts.values())))
        follows_gap = index != min(touched) and index - 1 not in touched
        yield Sector(_name_lanes(list(starts)), pieces, follows_gap)


def _name_lanes(lanes: Sequence[int]) -> str:
    if len(lanes) == 1:
        return f"lane {lanes[0]}"
    if lanes[-1] - lanes[0] + 1 == len(lanes):
        return f"lanes {lanes[0]}\N{EN DASH}{lanes[-1]}"
    return f"lanes {lanes[0]}, {lanes[1]}" if len(lanes) == 2 else f"{len(lanes)} lanes"


def _bank_depths(offsets: Sequence[int], width: int) -> tuple[int, ...]:
    """Count the distinct words asked of each bank. Lanes that want the same word share it."""
    words = {(offset + byte) // BANK_BYTES for offset in offsets for byte in range(width)}
    return tuple(sum(word % BANKS == bank for word in words) for bank in range(BANKS))
