"""Finds where one element's value came from, by replaying a recording with probes."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from warpgrade.device.virtual.runtime.names import kernel_title
from warpgrade.device.virtual.tracing import non_finite
from warpgrade.device.virtual.tracing.guards import guard_of
from warpgrade.device.virtual.tracing.inputs import Load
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
from warpgrade.dtypes import kind_of, numpy_dtype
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
        value = np.frombuffer(request.value, numpy_dtype(request.dtype))[0]
        self._number = float(value) if kind_of(value) == "f" else None
        """The value, if it is a float."""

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
        # The judge's own upload of an input has no line.
        yield (found := Provenance((_host_write(write),) if write and write.command.origin else ()))
        if array := self._memory.nearest(span.address):
            other = self._replays.last_write(Span(array.start, array.size), moment)
            if isinstance(other, Store):
                guard = guard_of(other.run.program, other.index, other.split_branches)
                yield replace(found, neighbour=describe_write(other, other.address), guard=guard)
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
        birth = self._birth_of_non_finite(followed)
        while not birth and len(writes) <= MAX_COPIES_FOLLOWED:
            load = followed.copied_load()
            if not (earlier := load and self._store_behind(followed, load)):
                break
            followed = earlier
            writes.append(followed.describe())
            yield replace(found, writes=tuple(writes))
        if self._number == 0:
            birth = non_finite.Search(self._replays).behind_zero(followed)
        if birth:
            trace = trace_of(birth.history, 0, LAST_VISITS, birth.position)
            described = describe_birth(birth.history, birth.position, birth.is_in_maths_function)
            yield replace(found, non_finite=described, trace=trace)
            return
        *copies, maker = writes
        listed = list(maker.reads.listed)
        for number, load in enumerate(followed.inputs.loads):
            listed[number] = _with_writer(listed[number], self._store_behind(followed, load))
            maker = replace(maker, reads=replace(maker.reads, listed=tuple(listed)))
            yield replace(found, writes=(*copies, maker))

    def _birth_of_non_finite(self, followed: FollowedStore) -> Birth | None:
        if self._number is None or math.isfinite(self._number):
            return None
        value = self._request.value
        top = non_finite.top_bits(int.from_bytes(value, "little"), len(value))
        return non_finite.Search(self._replays).behind_store(followed, top)

    def _store_behind(self, reader: FollowedStore, load: Load) -> FollowedStore | None:
        """The store whose value one of the reader's loads got, if a kernel wrote it."""
        moment = Moment(reader.store.moment.command, reader.history.clocks[load.position])
        write, span = self._last_write(load.element.span, moment, reader.store.block)
        return FollowedStore.of(self._replays, write, span) if isinstance(write, Store) else None


def _with_writer(read: Read, writer: FollowedStore | None) -> Read:
    if not writer:
        return read
    if (original := writer.copied_load()) and original.element.name != read.element:
        return replace(read, copy_of=original.element.name)
    return replace(read, written_at=writer.history.place(writer.position))


def _host_write(write: Transferred) -> HostWrite:
    return HostWrite("fill" if isinstance(write.command, Fill) else "upload", write.command.origin)
