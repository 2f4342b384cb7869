"""The figures that PyTorch's caching allocator would report. No memory is really cached."""

import functools
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

_MIB = 2**20
_BLOCK_BYTES = 512
_LARGEST_SMALL_BLOCK = _MIB
_POOLS = ("all", "small_pool", "large_pool")
_FIGURES = (
    "allocation", "allocated_bytes", "active", "active_bytes", "requested_bytes", "segment",
    "reserved_bytes", "inactive_split", "inactive_split_bytes",
)  # fmt: skip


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
        self._figures = {name: {pool: _Figure() for pool in _POOLS} for name in _FIGURES}

    def count(self, size: int) -> Callable[[], None]:
        """Count an allocation. Returns what to call when it is freed."""
        block = _round_up(size, _BLOCK_BYTES)
        segment = self._segment_for(block)

        def change(sign: int) -> None:
            segment.used += sign * block
            self._add(
                segment,
                allocation=sign,
                active=sign,
                allocated_bytes=sign * block,
                active_bytes=sign * block,
                requested_bytes=sign * size,
            )

        change(1)
        return functools.partial(change, -1)

    def empty_cache(self) -> None:
        for segment in [each for each in self._segments if not each.used]:
            self._segments.remove(segment)
            self._add(segment, segment=-1, reserved_bytes=-segment.size)

    def reset_peaks(self) -> None:
        for figure in self._every_figure():
            figure.peak = figure.current

    def reset_totals(self) -> None:
        for figure in self._every_figure():
            figure.allocated = figure.freed = 0

    def statistics(self) -> dict[str, Any]:
        """In the form of `torch.cuda.memory_stats_as_nested_dict`."""
        figures = {
            name: {pool: asdict(figure) for pool, figure in pools.items()}
            for name, pools in self._figures.items()
        }
        unused = dict.fromkeys(("oversize_allocations", "oversize_segments"), asdict(_Figure()))
        return figures | unused | {"num_ooms": 0, "num_alloc_retries": 0}

    def _every_figure(self) -> list[_Figure]:
        return [figure for pools in self._figures.values() for figure in pools.values()]

    def _segment_for(self, block: int) -> _Segment:
        is_small = block <= _LARGEST_SMALL_BLOCK
        roomy = [s for s in self._segments if s.is_small == is_small and s.size - s.used >= block]
        if roomy:
            return min(roomy, key=lambda segment: segment.size - segment.used)
        size = 20 * _MIB if not is_small and block < 10 * _MIB else _round_up(block, 2 * _MIB)
        self._segments.append(segment := _Segment(size, is_small))
        self._add(segment, segment=1, reserved_bytes=size)
        return segment

    def _add(self, within: _Segment, **amounts: int) -> None:
        for name, amount in amounts.items():
            for pool in ("all", "small_pool" if within.is_small else "large_pool"):
                self._figures[name][pool].add(amount)


@functools.cache
def usage_of(device: int) -> Usage:
    return Usage()


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
