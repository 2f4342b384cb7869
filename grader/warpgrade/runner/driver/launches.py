"""Calls that launch a kernel, or ask how many of its blocks fit on a multiprocessor."""

import ctypes
import sys
from collections.abc import Sequence

from warpgrade.protocol import commands as cmd
from warpgrade.runner.driver.calls import Calls, get_word, invalid_value, put_int
from warpgrade.runner.driver.forwarder import Forwarder
from warpgrade.runner.driver.handles import Kernel
from warpgrade.runner.driver.modules import MAX_DYNAMIC_SHARED, describe
from warpgrade.runner.driver.streams import issue

calls = Calls()

_WARP = 32
_REGISTERS_PER_GRANT = 256
_PACKED_PARAMETERS = 1
"""`CU_LAUNCH_PARAM_BUFFER_POINTER`"""
_COOPERATIVE = 2
"""`CU_LAUNCH_ATTRIBUTE_COOPERATIVE`"""


class _Attribute(ctypes.Structure):
    _fields_ = (("id", ctypes.c_int), ("padding", ctypes.c_int), ("value", ctypes.c_int * 16))


class _Config(ctypes.Structure):
    _fields_ = (
        ("sizes", ctypes.c_uint * 7),
        ("stream", ctypes.c_uint64),
        ("attributes", ctypes.POINTER(_Attribute)),
        ("attribute_count", ctypes.c_uint),
    )


@calls.answer("cuLaunchKernel")
def _launch_kernel(gpu: Forwarder, handle: int, *arguments: int) -> None:
    _launch(gpu, handle, arguments[:8], *arguments[8:], cooperative=False)


@calls.answer("cuLaunchCooperativeKernel")
def _launch_cooperative(gpu: Forwarder, handle: int, *arguments: int) -> None:
    _launch(gpu, handle, arguments[:8], arguments[8], 0, cooperative=True)


@calls.answer("cuLaunchKernelEx")
def _launch_configured(gpu: Forwarder, pointer: int, handle: int, values: int, extra: int) -> None:
    config = _Config.from_address(pointer)
    cooperative = False
    for attribute in config.attributes[: config.attribute_count]:
        if attribute.id != _COOPERATIVE:
            gpu.refuse_call(f"cuLaunchKernelEx with launch attribute {attribute.id}")
        cooperative = bool(attribute.value[0])
    _launch(gpu, handle, [*config.sizes, config.stream], values, extra, cooperative=cooperative)


def _launch(
    gpu: Forwarder, handle: int, shape: Sequence[int], values: int, extra: int, *, cooperative: bool
) -> None:
    """`shape` is the grid, the block, the bytes of dynamic shared memory and the stream."""
    kernel = gpu.handles.get(handle, Kernel)
    layout = kernel.owner.module.kernels[kernel.name]
    arguments = _arguments(layout, values, extra)
    packed = bytearray(max((slot.offset + slot.size for slot in layout), default=0))
    for slot, argument in zip(layout, arguments, strict=True):
        packed[slot.offset : slot.offset + slot.size] = argument
    captioner = kernel.owner.build.caption
    caption = captioner(kernel.name, arguments) if captioner else gpu.thread.caption
    printed = gpu.send(
        cmd.Launch(
            kernel.owner.module.handle,
            kernel.name,
            grid=(shape[0], shape[1], shape[2]),
            block=(shape[3], shape[4], shape[5]),
            parameters=bytes(packed),
            shared_bytes=shape[6],
            stream=issue(gpu, shape[7]),
            cooperative=cooperative,
            shared_limit=kernel.attributes.get(MAX_DYNAMIC_SHARED, 0),
            title=caption.title,
            arrays=tuple(caption.arrays),
            device=gpu.current_device,
        )
    )
    if printed:
        _print(printed)


def _print(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except (OSError, ValueError):
        # A kernel's printf does not fail when the program has closed its output.
        return


def _arguments(layout: Sequence[cmd.Parameter], values: int, extra: int) -> list[bytes]:
    if values:
        pointers = [get_word(values, index) for index in range(len(layout))]
    elif extra and _PACKED_PARAMETERS in (get_word(extra), get_word(extra, 2)):
        buffer = get_word(extra, 1 if get_word(extra) == _PACKED_PARAMETERS else 3)
        pointers = [buffer + slot.offset for slot in layout]
    else:
        pointers = [0] * len(layout)
    if not all(pointers):
        raise invalid_value(f"the kernel takes {len(layout)} arguments")
    return [ctypes.string_at(at, slot.size) for at, slot in zip(pointers, layout, strict=True)]


# Occupancy


def _resident_blocks(gpu: Forwarder, kernel: Kernel, threads: int, dynamic_bytes: int) -> int:
    limits, info = gpu.info.attributes, describe(gpu, kernel)
    if not 0 < threads <= info.max_threads:
        return 0
    warps = -(-threads // _WARP)
    grants = -(-max(info.registers, 1) * _WARP // _REGISTERS_PER_GRANT)
    shared = info.shared_bytes + dynamic_bytes + limits.get("RESERVED_SHARED_MEMORY_PER_BLOCK", 0)
    return min(
        limits["MAX_BLOCKS_PER_MULTIPROCESSOR"],
        limits["MAX_THREADS_PER_MULTIPROCESSOR"] // (warps * _WARP),
        limits["MAX_REGISTERS_PER_MULTIPROCESSOR"] // (warps * grants * _REGISTERS_PER_GRANT),
        limits["MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"] // max(shared, 1),
    )


@calls.answer("cuOccupancyMaxActiveBlocksPerMultiprocessor")
@calls.answer("cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags")
def _active_blocks(
    gpu: Forwarder, out: int, handle: int, threads: int, dynamic_bytes: int, flags: int = 0
) -> None:
    put_int(out, _resident_blocks(gpu, gpu.handles.get(handle, Kernel), threads, dynamic_bytes))


@calls.answer("cuOccupancyMaxPotentialBlockSize", "cuOccupancyMaxPotentialBlockSizeWithFlags")
def _best_block(
    gpu: Forwarder,
    grid: int,
    block: int,
    handle: int,
    bytes_for_block: int,
    dynamic_bytes: int,
    limit: int,
    flags: int = 0,
) -> None:
    kernel = gpu.handles.get(handle, Kernel)

    def blocks(threads: int) -> int:
        if bytes_for_block:
            needed = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int)(bytes_for_block)(threads)
            return _resident_blocks(gpu, kernel, threads, needed)
        return _resident_blocks(gpu, kernel, threads, dynamic_bytes)

    most = min(limit or sys.maxsize, describe(gpu, kernel).max_threads)
    sizes = [most, *range(most // _WARP * _WARP, 0, -_WARP)]
    best = max(sizes, key=lambda threads: threads * blocks(threads))
    put_int(grid, blocks(best) * gpu.info.attributes["MULTIPROCESSOR_COUNT"])
    put_int(block, best)
