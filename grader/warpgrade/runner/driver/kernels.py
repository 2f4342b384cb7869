"""Calls that load PTX, describe and launch its kernels, and compute their occupancy.

CUDA's libraries and modules are treated as the same thing.
"""

import codecs
import os
import re
import struct
import sys
from collections.abc import Sequence
from pathlib import Path

from warpgrade.protocol import commands as cmd
from warpgrade.protocol.codec import changed
from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.driver.calls import Calls, invalid_value
from warpgrade.runner.driver.forwarder import Forwarder
from warpgrade.runner.driver.handles import Kernel, LaunchLabel, LoadedModule
from warpgrade.runner.driver.streams import issue
from warpgrade.runner.driver.unified import shared_with_kernel

calls = Calls()
calls.ignore("cuFuncSetCacheConfig", "cuKernelSetCacheConfig", "cuFuncLoad")

# By `CUfunction_attribute`.
MAX_DYNAMIC_SHARED = 8
_KERNEL_INFO_FIELDS = ("max_threads", "shared_bytes", "constant_bytes", "local_bytes", "registers")
_VERSION_ATTRIBUTES = (5, 6)
_CARVEOUT = 9

_FILE = re.compile(rb'^\s*\.file\s+\d+\s+"((?:[^"\\]|\\.)*)"', re.MULTILINE)
_UNBOUNDED_ENTRY = re.compile(rb"\.entry\s+[\w$]+\s*\([^)]*\)(?!\s*\.maxnreg)")

_WARP = 32
_REGISTER_ALLOCATION_UNIT = 256
_PACKED_PARAMETERS = 1
"""`CU_LAUNCH_PARAM_BUFFER_POINTER`"""
_COOPERATIVE = 2
"""`CU_LAUNCH_ATTRIBUTE_COOPERATIVE`"""


def load_module(gpu: Forwarder, ptx: bytes) -> int:
    if ptx.startswith(b"\x7fELF") or b".version" not in ptx:
        gpu.refuse("Warpgrade runs PTX, not a cubin or a fatbin. Give the kernel as source.")
    build = gpu.thread.build
    ptx = with_register_cap(ptx, build.max_registers)
    files = _student_files(gpu, ptx) | _student_files(gpu, build.checked_ptx)
    module = gpu.send(cmd.LoadModule(ptx, build.checked_ptx, files))
    for span in module.variables.values():
        gpu.device_memory.add(span.address, span.size)
    return gpu.handles.add(LoadedModule(module, build, ptx))


def with_register_cap(ptx: bytes, registers: int | None) -> bytes:
    """A compiler gives its cap to the assembler as an option, which PTX alone would not carry."""
    return _UNBOUNDED_ENTRY.sub(rb"\g<0>\n.maxnreg %d" % registers, ptx) if registers else ptx


def _student_files(gpu: Forwarder, ptx: bytes) -> dict[str, str]:
    paths = {_unescape(spelling) for spelling in _FILE.findall(ptx)}
    names = {path.decode(errors="replace"): gpu.code.name(os.fsdecode(path)) for path in paths}
    return {path: name for path, name in names.items() if name}


def _unescape(spelling: bytes) -> bytes:
    return codecs.decode(spelling, "unicode_escape").encode("latin-1", errors="replace")


@calls.implement("cuModuleLoadData", "cuModuleLoadDataEx", "cuLibraryLoadData")
def _load_data(gpu: Forwarder, out: int, image: int, *options: int) -> None:
    gpu.host.put_word(out, load_module(gpu, gpu.host.read_string(image)))


@calls.implement("cuModuleLoad", "cuLibraryLoadFromFile")
def _load_file(gpu: Forwarder, out: int, path: int, *options: int) -> None:
    try:
        image = Path(gpu.host.get_text(path)).read_bytes()
    except OSError as error:
        raise DeviceError("CUDA_ERROR_FILE_NOT_FOUND", str(error)) from error
    gpu.host.put_word(out, load_module(gpu, image.partition(b"\0")[0]))


@calls.implement("cuModuleUnload", "cuLibraryUnload", releases=True)
def _unload(gpu: Forwarder, handle: int) -> None:
    loaded = gpu.handles.remove(handle, LoadedModule)
    for kernel in loaded.kernels.values():
        gpu.handles.remove(kernel, Kernel)
    for span in loaded.module.variables.values():
        gpu.device_memory.discard(span.address)
    gpu.send(cmd.UnloadModule(loaded.module.handle))


@calls.implement("cuLibraryGetModule", "cuKernelGetFunction")
def _same_handle(gpu: Forwarder, out: int, handle: int) -> None:
    gpu.host.put_word(out, handle)


@calls.implement("cuModuleGetLoadingMode")
def _loading_mode(gpu: Forwarder, out: int) -> None:
    from cuda.bindings.driver import CUmoduleLoadingMode

    gpu.host.put_int(out, CUmoduleLoadingMode.CU_MODULE_EAGER_LOADING)


@calls.implement("cuModuleGetFunction", "cuLibraryGetKernel")
def _find_kernel(gpu: Forwarder, out: int, handle: int, name_pointer: int) -> None:
    gpu.host.put_word(out, kernel_handle(gpu, handle, gpu.host.get_text(name_pointer)))


def kernel_handle(gpu: Forwarder, module: int, name: str) -> int:
    loaded = gpu.handles.get(module, LoadedModule)
    if name not in loaded.module.kernels:
        raise DeviceError("CUDA_ERROR_NOT_FOUND", _no_such_kernel(name, loaded.module))
    if name not in loaded.kernels:
        loaded.kernels[name] = gpu.handles.add(Kernel(loaded, name))
    return loaded.kernels[name]


def _no_such_kernel(name: str, module: cmd.Module) -> str:
    if any(f"{len(name)}{name}" in kernel for kernel in module.kernels if kernel.startswith("_Z")):
        return f'C++ has mangled the name of {name}: declare it extern "C" __global__'
    present = ", ".join(module.kernels) or "no __global__ function"
    return f"there is no kernel called {name}: the source has {present}"


@calls.implement("cuModuleGetGlobal", "cuLibraryGetGlobal")
def _find_variable(gpu: Forwarder, address: int, size: int, handle: int, name: int) -> None:
    span = gpu.handles.get(handle, LoadedModule).module.variables.get(gpu.host.get_text(name))
    if span is None:
        raise DeviceError(
            "CUDA_ERROR_NOT_FOUND", f"there is no variable called {gpu.host.get_text(name)}"
        )
    gpu.host.put_word(address, span.address)
    gpu.host.put_word(size, span.size)


@calls.implement("cuFuncGetParamInfo", "cuKernelGetParamInfo")
def _parameter(gpu: Forwarder, handle: int, index: int, offset: int, size: int) -> None:
    kernel = gpu.handles.get(handle, Kernel)
    parameters = kernel.owner.module.kernels[kernel.name]
    if index >= len(parameters):
        raise invalid_value(f"{kernel.name} has only {len(parameters)} parameters")
    gpu.host.put_word(offset, parameters[index].offset)
    gpu.host.put_word(size, parameters[index].size)


def kernel_info(gpu: Forwarder, kernel: Kernel) -> cmd.KernelInfo:
    if kernel.info is None:
        kernel.info = gpu.send(cmd.DescribeKernel(kernel.owner.module.handle, kernel.name))
    return kernel.info


@calls.implement("cuFuncGetAttribute", "cuKernelGetAttribute")
def _kernel_attribute(
    gpu: Forwarder, out: int, attribute: int, handle: int, device: int = 0
) -> None:
    kernel = gpu.handles.get(handle, Kernel)
    if attribute in kernel.attributes:
        value = kernel.attributes[attribute]
    elif attribute in range(len(_KERNEL_INFO_FIELDS)):
        value = getattr(kernel_info(gpu, kernel), _KERNEL_INFO_FIELDS[attribute])
    elif attribute in _VERSION_ATTRIBUTES:
        value = 10 * gpu.info.compute_capability[0] + gpu.info.compute_capability[1]
    elif attribute == MAX_DYNAMIC_SHARED:
        value = gpu.info.attributes["MAX_SHARED_MEMORY_PER_BLOCK"]
        value -= kernel_info(gpu, kernel).shared_bytes
    else:
        value = -1 if attribute == _CARVEOUT else 0
    gpu.host.put_int(out, value)


@calls.implement("cuFuncSetAttribute")
def _set_attribute(gpu: Forwarder, handle: int, attribute: int, value: int) -> None:
    if attribute < MAX_DYNAMIC_SHARED:
        raise invalid_value("this attribute of a kernel cannot be set")
    if attribute == MAX_DYNAMIC_SHARED:
        most = gpu.info.attributes["MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"]
        if value > most:
            raise invalid_value(f"a block can have at most {most:,} bytes of shared memory")
    gpu.handles.get(handle, Kernel).attributes[attribute] = value


@calls.implement("cuKernelSetAttribute")
def _set_kernel_attribute(
    gpu: Forwarder, attribute: int, value: int, handle: int, device: int
) -> None:
    _set_attribute(gpu, handle, attribute, value)


# Launches


_LAUNCH_CONFIG = struct.Struct("7IQQI")
"""`CUlaunchConfig`: the grid, block, shared bytes and stream, then the attributes and a count."""
_LAUNCH_ATTRIBUTE = struct.Struct("i4xi60x")


@calls.implement("cuLaunchKernel")
def _launch_kernel(gpu: Forwarder, handle: int, *arguments: int) -> None:
    _launch(gpu, handle, arguments[:8], *arguments[8:], cooperative=False)


@calls.implement("cuLaunchCooperativeKernel")
def _launch_cooperative(gpu: Forwarder, handle: int, *arguments: int) -> None:
    _launch(gpu, handle, arguments[:8], arguments[8], 0, cooperative=True)


@calls.implement("cuLaunchKernelEx")
def _launch_configured(gpu: Forwarder, pointer: int, handle: int, values: int, extra: int) -> None:
    *shape, first, count = _LAUNCH_CONFIG.unpack(gpu.host.read(pointer, _LAUNCH_CONFIG.size))
    attributes = gpu.host.read(first, count * _LAUNCH_ATTRIBUTE.size) if count else b""
    cooperative = False
    for attribute, value in _LAUNCH_ATTRIBUTE.iter_unpack(attributes):
        if attribute != _COOPERATIVE:
            gpu.refuse_call(f"cuLaunchKernelEx with launch attribute {attribute}")
        cooperative = bool(value)
    _launch(gpu, handle, shape, values, extra, cooperative=cooperative)


def _launch(
    gpu: Forwarder, handle: int, shape: Sequence[int], values: int, extra: int, *, cooperative: bool
) -> None:
    if failure := gpu.thread.launch_failure:
        raise failure
    kernel = gpu.handles.get(handle, Kernel)
    given = _read_arguments(gpu, kernel.owner.module.kernels[kernel.name], values, extra)
    launch(gpu, handle, shape, given, cooperative=cooperative, label=gpu.thread.label)


def launch(
    gpu: Forwarder,
    handle: int,
    shape: Sequence[int],
    given: Sequence[bytes],
    *,
    cooperative: bool,
    label: LaunchLabel,
) -> None:
    """Send a launch. `shape` is the grid, the block, dynamic shared bytes and the stream."""
    kernel = gpu.handles.get(handle, Kernel)
    layout, stream = kernel.owner.module.kernels[kernel.name], issue(gpu, shape[7])
    with shared_with_kernel(gpu, given, stream) as arguments:
        packed = bytearray(max((slot.offset + slot.size for slot in layout), default=0))
        for slot, argument in zip(layout, arguments, strict=True):
            packed[slot.offset : slot.offset + slot.size] = argument
        if labeller := kernel.owner.build.labeller:
            label = labeller(kernel.name, arguments)
        command = launch_command(gpu, kernel, shape, stream, bytes(packed), label)
        if printed := gpu.send(changed(command, cooperative=True) if cooperative else command):
            gpu.show_printed(printed)


def launch_command(
    gpu: Forwarder,
    kernel: Kernel,
    shape: Sequence[int],
    stream: int,
    parameters: bytes,
    label: LaunchLabel,
) -> cmd.Launch:
    return cmd.Launch(
        kernel.owner.module.handle,
        kernel.name,
        grid=(shape[0], shape[1], shape[2]),
        block=(shape[3], shape[4], shape[5]),
        parameters=parameters,
        shared_bytes=shape[6],
        stream=stream,
        shared_limit=kernel.attributes.get(MAX_DYNAMIC_SHARED, 0),
        title=label.title,
        arrays=tuple(label.arrays),
        device=gpu.current_device,
        origin=gpu.code.running(),
    )


def _read_arguments(
    gpu: Forwarder, layout: Sequence[cmd.Parameter], values: int, extra: int
) -> list[bytes]:
    if values:
        pointers = list(struct.unpack(f"{len(layout)}Q", gpu.host.read(values, 8 * len(layout))))
    elif extra and _PACKED_PARAMETERS in (gpu.host.get_word(extra), gpu.host.get_word(extra, 2)):
        buffer = gpu.host.get_word(
            extra, 1 if gpu.host.get_word(extra) == _PACKED_PARAMETERS else 3
        )
        pointers = [buffer + slot.offset for slot in layout]
    else:
        pointers = [0] * len(layout)
    if not all(pointers):
        raise invalid_value(f"the kernel takes {len(layout)} arguments")
    return [gpu.host.read(at, slot.size) for at, slot in zip(pointers, layout, strict=True)]


# Occupancy


def _resident_blocks(gpu: Forwarder, kernel: Kernel, threads: int, dynamic_bytes: int) -> int:
    limits, info = gpu.info.attributes, kernel_info(gpu, kernel)
    if not 0 < threads <= info.max_threads:
        return 0
    warps = -(-threads // _WARP)
    units = -(-max(info.registers, 1) * _WARP // _REGISTER_ALLOCATION_UNIT)
    shared = info.shared_bytes + dynamic_bytes + limits.get("RESERVED_SHARED_MEMORY_PER_BLOCK", 0)
    return min(
        limits["MAX_BLOCKS_PER_MULTIPROCESSOR"],
        limits["MAX_THREADS_PER_MULTIPROCESSOR"] // (warps * _WARP),
        limits["MAX_REGISTERS_PER_MULTIPROCESSOR"] // (warps * units * _REGISTER_ALLOCATION_UNIT),
        limits["MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"] // max(shared, 1),
    )


@calls.implement("cuOccupancyMaxActiveBlocksPerMultiprocessor")
@calls.implement("cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags")
def _active_blocks(
    gpu: Forwarder, out: int, handle: int, threads: int, dynamic_bytes: int, flags: int = 0
) -> None:
    gpu.host.put_int(
        out, _resident_blocks(gpu, gpu.handles.get(handle, Kernel), threads, dynamic_bytes)
    )


@calls.implement("cuOccupancyMaxPotentialBlockSize", "cuOccupancyMaxPotentialBlockSizeWithFlags")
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
        needed = gpu.host.call(bytes_for_block, threads) if bytes_for_block else dynamic_bytes
        return _resident_blocks(gpu, kernel, threads, needed)

    most = min(limit or sys.maxsize, kernel_info(gpu, kernel).max_threads)
    sizes = [most, *range(most // _WARP * _WARP, 0, -_WARP)]
    best = max(sizes, key=lambda threads: threads * blocks(threads))
    gpu.host.put_int(grid, blocks(best) * gpu.info.attributes["MULTIPROCESSOR_COUNT"])
    gpu.host.put_int(block, best)
