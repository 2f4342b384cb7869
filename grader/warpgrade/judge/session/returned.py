"""A returned value: where each of its arrays and numbers came from, so a replay can rebuild it."""

import json
import typing
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpgrade.device.replay.runs import Run, Sources, rebuild
from warpgrade.dtypes import as_builtin, kind_of, numpy_dtype
from warpgrade.exercise.spec import Dtype
from warpgrade.findings import Fault, Finding
from warpgrade.judge.harness.arguments import Array, Layout
from warpgrade.judge.session.connection import GARBLED
from warpgrade.judge.session.processes import MAX_RUNNER_REPLY_BYTES
from warpgrade.protocol.commands import Span
from warpgrade.protocol.control import CONTROL_BYTES
from warpgrade.protocol.runner import NESTED_ARRAY, DeviceArray, HostArray, Outcome, Scalar

Download = Callable[[int, Layout], bytes]

_CONVERTED_FROM = (
    "int32", "float32", "int64", "float64", "uint32", "uint64", "float16", "int16", "uint16",
    "uint8", "int8",
)  # fmt: skip
"""The types that a download may have had, before `int()` or `tolist()`."""
_MAX_LEAVES = 1000
_LATEST_DOWNLOADS = 16


@dataclass(frozen=True)
class _OnDevice:
    address: int
    layout: Layout


@dataclass
class _OnHost:
    values: Array
    kind: Callable[[Array], Any]
    """Gives the values in the form in which they were returned."""
    held_as: Array | None = None
    runs: Sequence[Run] = ()
    """If they were copied from downloads: the values in the type that they had there, and where."""


class Returned:
    """Raises `Fault` if the runner's message is not that of a value."""

    def __init__(self, outcome: Outcome) -> None:
        self._nested = outcome.nested_arrays
        self.on_device: list[_OnDevice] = []
        self._on_host: list[_OnHost] = []
        try:
            self._tree = outcome.returned and self._read(outcome.returned)
        except (ValueError, TypeError, OverflowError, RecursionError, IndexError) as error:
            raise Fault(GARBLED) from error
        if sum(span.size for span in self.spans) > MAX_RUNNER_REPLY_BYTES:
            raise Fault(Finding("exception", "The returned value is too large."))

    @property
    def spans(self) -> list[Span]:
        return [Span(each.address, each.layout.nbytes) for each in self.on_device]

    @property
    def is_copied(self) -> bool:
        """Whether all that it has on the host is a copy of downloads."""
        return all(each.held_as is not None or not each.values.size for each in self._on_host)

    @property
    def sources(self) -> set[int]:
        """The numbers of the downloads that it has copies of."""
        return {run.source for each in self._on_host for run in each.runs}

    def trace(self, downloads: Sequence[bytes]) -> None:
        for each in self._on_host if len(self._on_host) <= _MAX_LEAVES else ():
            found = (it for it in _origins(each.values, downloads) if each.values.size)
            each.held_as, each.runs = next(found, (None, ()))

    def value(self, download: Download, downloads: Sequence[bytes] | None = None) -> Any:
        """With a replay's `downloads`, the value that the same copies would give."""

        def built(node: Any) -> Any:
            if isinstance(node, _OnDevice):
                values = node.layout.view(download(node.address, node.layout))
                return values if node is self._tree else values[()]
            if isinstance(node, _OnHost):
                return node.kind(_rebuilt(node, downloads))
            if isinstance(node, dict):
                return {key: built(item) for key, item in node.items()}
            return list(map(built, node)) if isinstance(node, list) else node

        return built(self._tree)

    def _read(self, message: DeviceArray | HostArray | Scalar, *, is_nested: bool = False) -> Any:
        if message.dtype not in (None, *typing.get_args(Dtype)):
            raise Fault(Finding("exception", f"A {message.dtype:.40} value cannot be returned."))
        if isinstance(message, Scalar):
            plain = json.loads(message.json)
            if message.dtype is None:
                return self._read_plain(plain)
            return self._host(np.array(plain, numpy_dtype(message.dtype)), lambda it: it[()])
        layout = Layout(message.dtype, message.shape)
        if min(layout.shape, default=0) < 0:
            raise ValueError(layout)
        if isinstance(message, HostArray):
            values = layout.view(message.data)
            return self._host(values, lambda it: it.tolist() if is_nested else it)
        self.on_device.append(_OnDevice(message.address, layout))
        return self.on_device[-1]

    def _read_plain(self, plain: Any) -> Any:
        if isinstance(plain, dict):
            if plain.keys() == {NESTED_ARRAY}:
                return self._read(self._nested[plain[NESTED_ARRAY]], is_nested=True)
            return {key: self._read_plain(item) for key, item in plain.items()}
        items = plain if isinstance(plain, list) else [plain]
        # A short list may well hold numbers from several places.
        is_block = not isinstance(plain, list) or len(plain) > _LATEST_DOWNLOADS
        if is_block and set(map(type, items)) in ({int}, {float}, {bool}):
            values = np.array(plain)
            return plain if values.dtype.hasobject else self._host(values, np.ndarray.tolist)
        return list(map(self._read_plain, plain)) if isinstance(plain, list) else plain

    def _host(self, values: Array, kind: Callable[[Array], Any]) -> _OnHost:
        self._on_host.append(_OnHost(values, kind))
        return self._on_host[-1]


def _rebuilt(leaf: _OnHost, downloads: Sequence[bytes] | None) -> Array:
    if downloads is None or leaf.held_as is None:
        return leaf.values
    data = rebuild(leaf.held_as.tobytes(), leaf.runs, dict(enumerate(downloads)))
    fresh = np.frombuffer(data, leaf.held_as.dtype).reshape(leaf.values.shape)
    with np.errstate(all="ignore"):
        return fresh.astype(leaf.values.dtype)


def _origins(values: Array, downloads: Sequence[bytes]) -> Iterator[tuple[Array, list[Run]]]:
    """Slices at either end of one download, the likeliest first; and then pieces of several."""
    latest = list(enumerate(downloads))[: -_LATEST_DOWNLOADS - 1 : -1]
    forms = [(held, held.tobytes()) for held in _in_other_types(values)]
    for is_whole in (True, False):
        for source, download in latest:
            for held, data in forms:
                spare = len(download) - len(data)
                near = range(0, min(spare, CONTROL_BYTES) + 1, held.itemsize)
                for offset in (0, spare, *near) if spare >= 0 and is_whole == (not spare) else ():
                    if download.startswith(data, offset):
                        yield held, [Run(0, len(data), source, offset)]
    sources = Sources(values.itemsize)
    for source, download in enumerate(downloads):
        sources.add(source, download)
    runs = sources.trace(values.tobytes())
    if values.nbytes > CONTROL_BYTES and sum(run.size for run in runs) == values.nbytes:
        yield values, runs


def _in_other_types(values: Array) -> Iterator[Array]:
    """The values in each type that holds them exactly."""
    yield values
    for dtype in _CONVERTED_FROM if kind_of(values) != "c" else ():
        with np.errstate(all="ignore"):
            held = as_builtin(values).astype(dtype)
        if dtype != values.dtype.name and np.array_equal(held, as_builtin(values), equal_nan=True):
            yield held
