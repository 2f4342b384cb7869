"""Labels each of Numba's launches with the student's names, and explains rejected launches."""

import functools
import inspect
import re
import threading
from collections.abc import Sequence
from typing import Any

from numba.cuda import dispatcher, types

from warpgrade.findings import finding_at
from warpgrade.protocol.commands import ArrayName
from warpgrade.runner.diagnosis import attach_finding
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.handles import LaunchLabel
from warpgrade.runner.frontends.numba.shortcut import Shortcut
from warpgrade.runner.launch_shapes import advise_on_flat_launch, as_sides
from warpgrade.runner.patching import wraps

_GENERATED_PREFIX = re.compile("^__(vectorized|gufunc)_")
_LARGEST_SIZE = 2**32 - 1


class _CurrentLaunch(threading.local):
    names: dict[int, str]
    """Parameter names by the identity of the argument."""
    arrays: list[ArrayName]
    written: tuple[Sequence[int], Sequence[int]] | None = None
    """The grid and the block, before Numba gives each three sides."""


def label_launches(gpu: Forwarder) -> None:
    current = _CurrentLaunch()

    @wraps(dispatcher.CUDADispatcher, "configure")
    def configure(
        original: Any, kernel: Any, griddim: Any, blockdim: Any, *rest: Any, **options: Any
    ) -> Any:
        configured = original(kernel, griddim, blockdim, *rest, **options)
        if "written" not in vars(configured):  # Numba gives the same one again.
            configured.written = as_sides(griddim), as_sides(blockdim)
        return configured

    @wraps(dispatcher._LaunchConfiguration, "__call__")
    def call(original: Any, configured: Any, *values: Any, **named: Any) -> Any:
        if named:
            raise TypeError(f"a kernel takes its arguments in order: leave out {min(named)}=")
        current.written = getattr(configured, "written", None)
        return original(configured, *values)

    @wraps(dispatcher.CUDADispatcher, "compile")
    @gpu.code.timesheet.compiling()
    def compile_kernel(original: Any, *arguments: Any, **options: Any) -> Any:
        return original(*arguments, **options)

    @wraps(dispatcher._Kernel, "launch")
    def launch(original: Any, kernel: Any, values: Any, grid: Any, block: Any, *rest: Any) -> Any:
        shortcut: Any = vars(kernel).get("_shortcut")
        is_known = shortcut and shortcut.is_current()
        if is_known:
            if current.written:
                advise_on_flat_launch(gpu, shortcut.handle, shortcut.title, *current.written)
            if len(rest) == 2 and shortcut.launch(values, grid, block, *rest):
                return None
        title = _GENERATED_PREFIX.sub("", kernel.py_func.__name__)
        names = _parameters(kernel.py_func) if title == kernel.py_func.__name__ else ()
        pairs = zip(values, names, strict=False)
        current.names = {id(value): name for value, name in reversed(list(pairs))}
        current.arrays = []
        gpu.thread.label = LaunchLabel(title, current.arrays)
        try:
            handle = int(kernel._codelibrary.get_cufunc().handle)
            if current.written and not is_known:
                advise_on_flat_launch(gpu, handle, title, *current.written)
            original(kernel, values, grid, block, *rest)
            if not is_known:
                kernel._shortcut = Shortcut(gpu, kernel, handle, title, names)
            return None
        except (ValueError, OverflowError) as error:
            # `cuda.core` rejects these launches before they reach the device.
            if message := _explain_rejection(error, grid, block):
                finding = finding_at(gpu.code.running(), "invalid-launch", message, title)
                attach_finding(error, finding)
            raise
        finally:
            gpu.thread.label, gpu.thread.launch_failure = LaunchLabel(), None

    @wraps(dispatcher._Kernel, "_prepare_args")
    def prepare(original: Any, kernel: Any, kind: Any, value: Any, *rest: Any) -> None:
        original(kernel, kind, value, *rest)
        name = current.names.get(id(value))
        if name and isinstance(kind, types.Array):
            # An array has just been flattened to its item size, address, shape and strides.
            itemsize, address, *axes = map(int, rest[-1][-2 * kind.ndim - 2 :])
            shape, strides = tuple(axes[: kind.ndim]), tuple(axes[kind.ndim :])
            current.arrays.append(ArrayName(name, address, itemsize, shape, strides))


@functools.lru_cache(maxsize=256)
def _parameters(function: Any) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


def _explain_rejection(
    error: Exception, grid: tuple[int, ...], block: tuple[int, ...]
) -> str | None:
    shape = f"a grid of {tuple(map(int, grid))} blocks of {tuple(map(int, block))} threads"
    if min(grid + block) < 1:
        return (
            f"The launch asks for {shape}, but every size must be at least 1. To round the number "
            "of blocks up, use (n + threads - 1) // threads."
        )
    if max(grid + block) > _LARGEST_SIZE:
        return f"The launch asks for {shape}, which is more than any GPU allows."
    if "exceeds the limit" in str(error):
        return (
            f"The launch asks for {shape}, but a kernel that synchronises its grid needs all of "
            "its blocks on the GPU at once. Launch at most max_cooperative_grid_blocks(threads)."
        )
    return None
