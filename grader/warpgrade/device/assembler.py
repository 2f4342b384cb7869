"""Assembles PTX into machine code with nvJitLink, which needs neither a card nor a driver."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from warpgrade.protocol.commands import DeviceError, KernelInfo

MAX_BLOCK_THREADS = 1024
OLDEST_LINKER = (12, 9)
"""Older versions leave a kernel's registers and memory out of their log."""

_WARP = 32
_REGISTERS_PER_SCHEDULER = 16384
_SCHEDULERS = 4
_REGISTERS_PER_GRANT = 256
_MAX_LOG_CHARACTERS = 2000

_LINKED = re.compile(r"Function properties for '(.+?)':\n.*: used (.+)")
_SPILLS = re.compile(r"properties for (\S+)\n.* (\d+) bytes spill stores, (\d+) bytes spill loads")


@dataclass(frozen=True)
class Assembly:
    cubin: bytes = field(repr=False)
    kernels: dict[str, KernelInfo]


def require_linker() -> None:
    """Refuse an old nvJitLink before any program runs, so that no program is blamed for it."""
    from cuda.bindings import nvjitlink

    if (found := nvjitlink.version()) < OLDEST_LINKER:
        have, need = (".".join(map(str, version)) for version in (found, OLDEST_LINKER))
        raise DeviceError(
            "CUDA_ERROR_NOT_SUPPORTED",
            f"nvJitLink {have} is installed, and Warpgrade needs {need} or later. "
            "Run `warpgrade doctor` to see what to do.",
        )


def assemble(ptx: bytes, compute_capability: tuple[int, int]) -> Assembly:
    """Assemble `ptx`. If it is invalid, raises `DeviceError` with the assembler's message."""
    from cuda.bindings import nvjitlink

    major, minor = compute_capability
    # Such as sm_90a, which Numba asks for: it has instructions that later cards lack.
    special = re.search(rb"^\.target sm_%d%d([af])\b" % (major, minor), ptx, re.MULTILINE)
    variant = special[1].decode() if special else ""
    options = [f"-arch=sm_{major}{minor}{variant}", "-verbose", "-no-cache"]
    try:
        linker = nvjitlink.create(len(options), options)
    except nvjitlink.nvJitLinkError as error:
        message = f"the installed nvJitLink has no compute capability {major}.{minor}"
        raise DeviceError("CUDA_ERROR_NO_BINARY_FOR_GPU", message) from error

    def read(size: Callable[[int], int], fill: Callable[[int, bytearray], None]) -> bytes:
        buffer = bytearray(size(linker) or 1)
        fill(linker, buffer)
        return bytes(buffer)

    text = ptx.partition(b"\0")[0]
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, text + b"\0", len(text) + 1, "module")
        if b"cudaCG" in text:
            # Numba's grid sync calls the device runtime, which cannot be linked into PTX.
            from cuda.pathfinder import find_static_lib

            nvjitlink.add_file(linker, nvjitlink.InputType.LIBRARY, find_static_lib("cudadevrt"))
        nvjitlink.complete(linker)
        cubin = read(nvjitlink.get_linked_cubin_size, nvjitlink.get_linked_cubin)
        log = read(nvjitlink.get_info_log_size, nvjitlink.get_info_log)
    except nvjitlink.nvJitLinkError as error:
        log = read(nvjitlink.get_error_log_size, nvjitlink.get_error_log)
        reason = log.decode(errors="replace").strip("\0\n")[:_MAX_LOG_CHARACTERS] or str(error)
        raise DeviceError("CUDA_ERROR_INVALID_PTX", reason) from error
    finally:
        nvjitlink.destroy(linker)
    return Assembly(cubin, _describe_kernels(log.decode(errors="replace"), major, text))


def _describe_kernels(log: str, major: int, ptx: bytes) -> dict[str, KernelInfo]:
    # Only for sm_90, the linker's figure includes the shared memory that the driver reserves.
    reserved_bytes = 1024 if major == 9 else 0
    declared_limits = _declared_limits(ptx)
    spills = {name: int(stores) + int(loads) for name, stores, loads in _SPILLS.findall(log)}
    kernels = {}
    for name, linked in _LINKED.findall(log):
        registers = _figure(linked, "registers")
        kernels[name] = KernelInfo(
            registers=registers,
            shared_bytes=max(_figure(linked, "bytes smem") - reserved_bytes, 0),
            local_bytes=_figure(linked, "stack") + _figure(linked, "bytes lmem"),
            constant_bytes=_figure(log, "bytes cmem[3]"),
            max_threads=min(_threads_that_fit(registers), declared_limits.get(name, 2**31)),
            spill_bytes=spills.get(name, 0),
        )
    return kernels


def _figure(report: str, unit: str) -> int:
    found = re.search(rf"(\d+) {re.escape(unit)}", report)
    return int(found[1]) if found else 0


def _threads_that_fit(registers: int) -> int:
    per_warp = -(-max(registers, 1) * _WARP // _REGISTERS_PER_GRANT) * _REGISTERS_PER_GRANT
    return min(_REGISTERS_PER_SCHEDULER // per_warp * _SCHEDULERS * _WARP, MAX_BLOCK_THREADS)


def _declared_limits(ptx: bytes) -> dict[str, int]:
    """Each kernel's launch bounds. Few have any, so the slow parse is skipped where possible."""
    if b".maxntid" not in ptx and b".reqntid" not in ptx:
        return {}
    from warpgrade.device.ptx import PtxError, parse

    try:
        kernels = parse(ptx.decode(errors="replace")).kernels
    except PtxError as error:
        raise DeviceError("CUDA_ERROR_INVALID_PTX", str(error)) from error
    return {name: kernel.max_threads for name, kernel in kernels.items() if kernel.max_threads}
