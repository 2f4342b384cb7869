"""Launches a kernel again without Numba, `cuda.core` and five calls through C in between.

It takes only device arrays and plain numbers, for which the device gets the very same command.
"""

import ctypes
import functools
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from numba.cuda import types
from numba.cuda.cudadrv.devicearray import DeviceNDArray

from warpgrade.protocol.codec import changed
from warpgrade.protocol.commands import ArrayName, Launch
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.calls import Call
from warpgrade.runner.driver.handles import Kernel, LaunchLabel
from warpgrade.runner.driver.kernels import MAX_DYNAMIC_SHARED, launch_command
from warpgrade.runner.driver.streams import issue

_REMEMBERED = 256
_WORDS_BEFORE_AXES = 5
_SIZES = range(1, 2**31)
_NUMBERS = {
    types.boolean: ctypes.c_bool,
    types.float32: ctypes.c_float,
    types.float64: ctypes.c_double,
    **{kind: getattr(ctypes, f"c_{kind}") for kind in types.integer_domain},
}


class Shortcut:
    """For one compiled kernel in one context, once Numba itself has launched it there."""

    def __init__(
        self, gpu: Forwarder, kernel: Any, handle: int, title: str, names: Sequence[str]
    ) -> None:
        self.handle, self.title = handle, title
        self._gpu, self._names = gpu, names
        self._library, self._device = kernel._codelibrary, gpu.current_device
        self._function = self._library._cufunc_cache.get(self._device)
        self._contexts = gpu.thread.contexts[-1:]
        self._kinds = [_NUMBERS.get(kind) for kind in kernel.argument_types]
        self._extensions = kernel.extensions
        is_plain = not (kernel.debug or kernel.cooperative) and len(names) == len(self._kinds)
        self._kernel = gpu.handles.get(handle, Kernel)
        self._commands: dict[object, Launch] = {}
        self._layout = _layout_of(self._kernel, kernel) if is_plain else None
        self._send = Call(self._send_launch)

    def is_current(self) -> bool:
        function = self._library._cufunc_cache.get(self._device)
        gpu = self._gpu
        is_loaded = function is self._function and self.handle in gpu.handles
        return is_loaded and gpu.thread.contexts[-1:] == self._contexts

    def launch(
        self, values: Sequence[Any], grid: Any, block: Any, stream: Any, shared_bytes: Any
    ) -> bool:
        """Returns False if Numba must launch it, or raise the failure in `launch_failure`."""
        gpu, shape = self._gpu, (*grid, *block, shared_bytes)
        if not self._layout or self._extensions or gpu.managed or gpu.pinned_memory:
            return False
        if not _is_ordinary(*shape) or len(values) != len(self._kinds):
            return False
        parts: list[Any] = []
        views = []
        for value, number in zip(values, self._kinds, strict=True):
            if number:
                parts.append(bytes(number(value)))
            elif type(value) is DeviceNDArray:
                views.append(view := value._strided_memory_view_shim)
                parts.append(_words(view))
            else:
                return False
        limit = self._kernel.attributes.get(MAX_DYNAMIC_SHARED)
        key = shape, int(stream.handle), gpu.code.running(), limit, *views
        try:
            gpu.perform(self._send, (key, self._layout.pack(*parts), values))
        except BaseException as error:
            gpu.thread.launch_failure = error
            return False
        return True

    def _send_launch(self, gpu: Forwarder, key: Any, parameters: bytes, values: Any) -> None:
        """`key` holds all that the command depends on, but for its parameters."""
        shape, number = key[0], issue(gpu, key[1])
        if (command := self._commands.get(key)) is None:
            label = LaunchLabel(self.title, list(self._arrays(values)))
            command = launch_command(gpu, self._kernel, shape, number, parameters, label)
            if len(self._commands) >= _REMEMBERED:
                self._commands.clear()
            self._commands[key] = command
        if command.parameters != parameters:
            command = changed(command, parameters=parameters)
        if printed := gpu.send(command):
            gpu.show_printed(printed)

    def _arrays(self, values: Sequence[Any]) -> Iterator[ArrayName]:
        names: dict[int, str] = {}
        for value, name in zip(values, self._names, strict=True):
            if type(value) is DeviceNDArray:
                view, name = value._strided_memory_view_shim, names.setdefault(id(value), name)
                yield ArrayName(name, int(view.ptr), view.dtype.itemsize, *_axes(view))


@functools.lru_cache(maxsize=_REMEMBERED, typed=True)
def _is_ordinary(*shape: Any) -> bool:
    """Whether `cuda.core` would pass a grid, a block and shared bytes on as they are."""
    *sides, shared_bytes = shape
    is_plain = all(type(each) is int for each in shape)
    return is_plain and all(side in _SIZES for side in (*sides, shared_bytes + 1))


def _axes(view: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return tuple(map(int, view.shape)), tuple(map(int, view._layout.strides_in_bytes))


@functools.lru_cache(maxsize=_REMEMBERED)
def _words(view: Any) -> bytes:
    """Numba makes one view of each array, which never changes and does not keep it alive."""
    shape, strides = _axes(view)
    words = 0, 0, view.size, view.dtype.itemsize, view.ptr, *shape, *strides
    return struct.pack(f"{len(words)}Q", *(int(word) % 2**64 for word in words))


def _layout_of(loaded: Kernel, kernel: Any) -> struct.Struct | None:
    """Packs the bytes of each argument, if all are of the kinds that a shortcut takes."""
    slots, layout = list(loaded.owner.module.kernels[loaded.name]), "<"
    for kind in kernel.argument_types:
        if isinstance(kind, types.Array):
            sizes = [8] * (_WORDS_BEFORE_AXES + 2 * kind.ndim)
        elif kind in _NUMBERS:
            sizes = [ctypes.sizeof(_NUMBERS[kind])]
        else:
            return None
        own, slots = slots[: len(sizes)], slots[len(sizes) :]
        if [slot.size for slot in own] != sizes:
            return None
        layout += f"{own[0].offset - struct.calcsize(layout)}x{sum(sizes)}s"
    return None if slots else struct.Struct(layout)
