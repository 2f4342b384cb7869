"""The figures that PyTorch's caching allocator would report. No memory is really cached."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_MIB = 2**20
_BLOCK_BYTES = 512
_LARGEST_SMALL_BLOCK = _MIB


@dataclass
class _Figure:
    current: int = 0
    peak: int = 0
    allocated: int = 0
    freed: int = 0

    def add(self, amount: int) -> None:
        self.current += amount
        self.peak = max(self.peak, self.current)
        self.allocated += max(amount, 0)
        self.freed += max(-amount, 0)


@dataclass(eq=False)
class _Segment:
    """What the allocator would get from CUDA at once. Gaps between its blocks are ignored."""

    size: int
    is_small: bool
    used: int = 0


class Usage:
    def __init__(self) -> None:
        self._segments: list[_Segment] = []
        names = ("allocation", "allocated_bytes", "active_bytes", "requested_bytes")
        self._figures = {name: _Figure() for name in (*names, "segment", "reserved_bytes")}

    def count(self, size: int) -> Callable[[], None]:
        """Count an allocation. Returns what to call when it is freed."""
        block = _round_up(size, _BLOCK_BYTES)
        segment = self._segment_for(block)

        def change(sign: int) -> None:
            segment.used += sign * block
            self._add(
                allocation=sign,
                allocated_bytes=sign * block,
                active_bytes=sign * block,
                requested_bytes=sign * size,
            )

        change(1)
        return functools.partial(change, -1)

    def empty_cache(self) -> None:
        for segment in [each for each in self._segments if not each.used]:
            self._segments.remove(segment)
            self._add(segment=-1, reserved_bytes=-segment.size)

    def reset_peaks(self) -> None:
        for figure in self._figures.values():
            figure.peak = figure.current

    def reset_totals(self) -> None:
        for figure in self._figures.values():
            figure.allocated = figure.freed = 0

    def statistics(self) -> dict[str, Any]:
        """In the form of `torch.cuda.memory_stats_as_nested_dict`."""
        return {name: {"all": dict(vars(figure))} for name, figure in self._figures.items()}

    def _segment_for(self, block: int) -> _Segment:
        is_small = block <= _LARGEST_SMALL_BLOCK
        roomy = [s for s in self._segments if s.is_small == is_small and s.size - s.used >= block]
        if roomy:
            return min(roomy, key=lambda segment: segment.size - segment.used)
        size = 20 * _MIB if not is_small and block < 10 * _MIB else _round_up(block, 2 * _MIB)
        self._segments.append(segment := _Segment(size, is_small))
        self._add(segment=1, reserved_bytes=size)
        return segment

    def _add(self, **amounts: int) -> None:
        for name, amount in amounts.items():
            self._figures[name].add(amount)


@functools.cache
def usage_of(device: int) -> Usage:
    return Usage()


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
