"""Ranges of addresses that do not overlap, found by any address inside them."""

import bisect

from warpgrade.protocol.commands import Span


class Spans:
    def __init__(self) -> None:
        self._starts: list[int] = []
        self._sizes: dict[int, int] = {}

    def add(self, address: int, size: int) -> None:
        if address not in self._sizes:
            bisect.insort(self._starts, address)
        self._sizes[address] = size

    def discard(self, address: int) -> None:
        if self._sizes.pop(address, None) is not None:
            del self._starts[bisect.bisect_left(self._starts, address)]

    def find(self, address: int) -> Span | None:
        if index := bisect.bisect_right(self._starts, address):
            start = self._starts[index - 1]
            if address < start + self._sizes[start]:
                return Span(start, self._sizes[start])
        return None
