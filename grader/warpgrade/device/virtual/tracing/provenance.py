"""Finds where one element's value came from, by replaying a recording with probes."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from warpgrade.device.virtual.runtime.names import kernel_title
from warpgrade.device.virtual.tracing import non_finite
from warpgrade.device.virtual.tracing.history import Element
from warpgrade.device.virtual.tracing.non_finite import Birth
from warpgrade.device.virtual.tracing.replays import (
    END,
    Moment,
    OutOfWork,
    Replays,
    Store,
    Transferred,
)
from warpgrade.device.virtual.tracing.stores import FollowedStore, describe_birth, describe_write
from warpgrade.device.virtual.tracing.visits import trace_of
from warpgrade.protocol.commands import Copy, Fill, Span
from warpgrade.protocol.control import FindOrigin
from warpgrade.protocol.tracing import (
    HostElement,
    HostWrite,
    KernelWrite,
    LaunchSite,
    Provenance,
    Read,
)

MAX_COPIES_FOLLOWED = 3
LAST_VISITS = 24


def find_origin(replays: Replays, request: FindOrigin) -> Provenance | None:
    """None if the replay does not give the value, or takes too long to find its writer."""
    found = None
    with contextlib.suppress(OutOfWork):
        for found in _Inquiry(replays, request).answers():  # noqa: B007
            pass
    return found


class _Inquiry:
    def __init__(self, replays: Replays, request: FindOrigin) -> None:
        self._replays, self._request = replays, request
        self._memory = replays.gpu.memory

    def answers(self) -> Iterator[Provenance]:
        """Ever fuller answers, with the most telling facts first, since the work may run out."""
        value, element = self._request.value, self._request.element
        if not isinstance(element, HostElement):
            address, moment = element, END
        elif download := self._replays.download_of(element.before, value, element.after):
            address, moment = download
        else:
            return
        write, span = self._last_write(Span(address, len(value)), moment)
        if moment is END and self._bytes_at(address) != value:
            return
        if isinstance(write, Store):
            yield Provenance((describe_write(write, span.address),))
            yield from self._behind(write, span)
            return
        yield (found := Provenance((_host_write(write),) if write else ()))
        if array := self._memory.nearest(span.address):
            other = self._replays.last_write(Span(array.start, array.size), moment)
            if isinstance(other, Store):
                yield replace(found, neighbour=describe_write(other, other.address))
            elif launch := self._replays.launch_given(array):
                yield replace(found, given_to=LaunchSite(kernel_title(launch), launch.origin))

    def _bytes_at(self, address: int) -> bytes:
        array, size = self._memory.nearest(address), len(self._request.value)
        return array.data[address - array.start :][:size].tobytes() if array else b""

    def _last_write(
        self, span: Span, until: Moment, block: int | None = None
    ) -> tuple[Store | Transferred | None, Span]:
        """The last write, and the bytes that it wrote. Copies on the device are seen through."""
        write = self._replays.last_write(span, until, block)
        while isinstance(write, Transferred) and isinstance(copy := write.command, Copy):
            span = Span(span.address - copy.target + copy.source, span.size)
            write = self._replays.last_write(span, write.moment)
        return write, span

    def _behind(self, store: Store, span: Span) -> Iterator[Provenance]:
        followed = FollowedStore.of(self._replays, store, span)
        trace = trace_of(followed.history, 0, LAST_VISITS, followed.position)
        writes: list[KernelWrite] = [followed.describe()]
        yield (found := Provenance(tuple(writes), trace=trace))
        if birth := self._birth(followed):
            trace = trace_of(birth.history, 0, LAST_VISITS, birth.position)
            non_finite = describe_birth(birth.history, birth.position, birth.is_in_maths_function)
            yield replace(found, non_finite=non_finite, trace=trace)
            return
        while len(writes) <= MAX_COPIES_FOLLOWED and (load := followed.copied_load()):
            if not (earlier := self._store_behind(followed, *load)):
                break
            followed = earlier
            writes.append(followed.describe())
            yield replace(found, writes=tuple(writes))
        *copies, maker = writes
        listed = list(maker.reads.listed)
        for number, read in enumerate(listed):
            listed[number] = self._with_its_writer(followed, read)
            maker = replace(maker, reads=replace(maker.reads, listed=tuple(listed)))
            yield replace(found, writes=(*copies, maker))

    def _birth(self, followed: FollowedStore) -> Birth | None:
        request, search = self._request, non_finite.Search(self._replays)
        if np.dtype(request.dtype).kind != "f":
            return None
        value = float(np.frombuffer(request.value, request.dtype)[0])
        if math.isfinite(value):
            return None if value else search.behind_zero(followed)
        bits = int.from_bytes(request.value, "little")
        return search.behind_store(followed, non_finite.top_bits(bits, len(request.value)))

    def _store_behind(
        self, reader: FollowedStore, position: int, element: Element
    ) -> FollowedStore | None:
        """The store whose value one of the reader's loads got, if a kernel wrote it."""
        moment = Moment(reader.store.moment.command, reader.history.clocks[position])
        write, span = self._last_write(element.span, moment, reader.store.block)
        return FollowedStore.of(self._replays, write, span) if isinstance(write, Store) else None

    def _with_its_writer(self, reader: FollowedStore, read: Read) -> Read:
        load = reader.load_of(read)
        if not (writer := load and self._store_behind(reader, *load)):
            return read
        if original := writer.copied_load():
            return replace(read, copy_of=original[1].name)
        return replace(read, written_at=writer.history.place(writer.position))


def _host_write(write: Transferred) -> HostWrite:
    return HostWrite("fill" if isinstance(write.command, Fill) else "upload", write.command.origin)
