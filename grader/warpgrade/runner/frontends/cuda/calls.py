"""The calls that only a compiled program makes, and those that are checked for its mistakes first.

Any other call goes to the driver's table, which Python programs use too.
"""

import functools
import math
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from warpgrade.files import text_of
from warpgrade.findings import Finding, Place
from warpgrade.languages import is_trusted
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.cpp.signatures import Signatures
from warpgrade.runner.driver import CALLS, Forwarder, copies, kernels, memory
from warpgrade.runner.driver.calls import Calls, invalid_value, runtime_error_name
from warpgrade.runner.driver.handles import Build, Kernel, LaunchLabel, LoadedModule
from warpgrade.runner.driver.managed import Mirror
from warpgrade.runner.frontends.cuda import errors, mistakes
from warpgrade.runner.frontends.cuda.build import Unit
from warpgrade.runner.frontends.cuda.crashes import explain_bad_free
from warpgrade.runner.frontends.cuda.errors import Errors, RuntimeFailure
from warpgrade.runner.frontends.cuda.pointers import (
    RELEASES,
    Allocation,
    Pointers,
    Where,
    misuse,
    pointer_name,
)
from warpgrade.runner.frontends.cuda.process import Process
from warpgrade.runner.frontends.cuda.source import SourceText
from warpgrade.runner.launch_shapes import advise_on_flat_launch
from warpgrade.toolchains.cuda import CAPABILITY

calls = Calls()
calls.ignore("cudaFuncSetCacheConfig", "cudaFuncSetSharedMemConfig", "cudaInitDevice")

_VERSION = 12090
_PTX_VERSION = 5
"""`CU_FUNC_ATTRIBUTE_PTX_VERSION`"""
_ALLOCATORS: dict[str, Where] = {
    "cudaMalloc": "device",
    "cudaMallocAsync": "device",
    "cudaMallocPitch": "device",
    "cudaMallocManaged": "managed",
    "cudaMallocHost": "pinned",
    "cudaHostAlloc": "pinned",
}


class Runtime:
    """What CUDA's runtime library would hold for one run of a program."""

    def __init__(
        self,
        gpu: Forwarder,
        process: Process,
        units: Sequence[Unit],
        line_of: Callable[[Iterable[int]], Place | None],
    ) -> None:
        self.gpu, self.process, self.units = gpu, process, units
        self.pointers = Pointers(gpu, process, line_of)
        self.errors = Errors(gpu)
        self.source = SourceText(gpu.code)
        self.modules: list[int] = []
        self.kernels: dict[int, tuple[int, str]] = {}
        """Each kernel's module and symbol, by the address of its stub on the host."""
        self.variables: dict[int, cmd.Span] = {}
        """Each device variable, by the address of its stand-in on the host."""

    def shared(self, call: str, *arguments: int) -> int | None:
        """Make a call of the driver's table."""
        return self.gpu.perform(CALLS[call], arguments)

    def written(self, call: str, count: int) -> tuple[str, ...]:
        """The first arguments of the running call as the student wrote them, or else blanks."""
        found = self.source.call_at(self.gpu.code.running(), call)
        return (*(found.arguments if found else ()), *[""] * count)[:count]

    def reject(self, finding: Finding) -> NoReturn:
        self.gpu.report(finding)
        raise invalid_value(finding.message)

    def kernel(self, stub: int) -> int:
        if stub not in self.kernels:
            raise RuntimeFailure(errors.INVALID_DEVICE_FUNCTION, "that is no __global__ function")
        return kernels.kernel_handle(self.gpu, *self.kernels[stub])

    def variable(self, symbol: int) -> cmd.Span:
        if symbol not in self.variables:
            message = "give the __device__ or __constant__ variable itself, without quotes or &"
            raise RuntimeFailure(errors.INVALID_SYMBOL, message)
        return self.variables[symbol]

    def free_everything(self) -> None:
        for allocation in self.pointers.owned:
            self.release(allocation)
            self.pointers.reset.add(allocation.start)

    def release(self, allocation: Allocation) -> None:
        (memory.unpin if allocation.where == "pinned" else memory.free)(self.gpu, allocation.start)
        allocation.is_freed, allocation.freed_at = True, self.gpu.code.running()


# What the compiler registers as a program starts


@calls.implement("__cudaRegisterFatBinary")
def _load_unit(runtime: Runtime, number: int) -> int:
    gpu, unit = runtime.gpu, runtime.units[int(runtime.process.get_text(number))]
    signatures = Signatures(
        "\n".join(text_of(Path(it)) for it in unit.files), gpu.device_memory, unit.checked_ptx
    )

    @functools.cache
    def demangled(symbol: str) -> str:
        process = runtime.process
        found = process.call(process.runtime.demangle, process.constant(symbol))
        return _plain_name(process.get_text(found)) if found else symbol

    def label(symbol: str, arguments: Sequence[bytes]) -> LaunchLabel:
        declared = signatures(symbol, arguments)
        return declared if declared.title else LaunchLabel(demangled(symbol))

    with gpu.building(Build(unit.checked_ptx, label)):
        runtime.modules.append(kernels.load_module(gpu, unit.ptx))
    return runtime.modules[-1]


def _plain_name(declaration: str) -> str:
    """Such as `cub::DeviceScanKernel`: with no template arguments or inner namespaces."""
    name = re.split(r"[<(]", declaration.replace("(anonymous namespace)::", ""))[0]
    first, *rest = name.removeprefix("void ").split("::")
    return "::".join([first, *rest[-1:]])


@calls.implement("__cudaRegisterFunction")
def _register_kernel(runtime: Runtime, module: int, stub: int, symbol: int) -> None:
    runtime.kernels[stub] = module, runtime.process.get_text(symbol)


@calls.implement("__cudaRegisterVar")
def _register_variable(runtime: Runtime, module: int, host: int, symbol: int, size: int) -> None:
    variables = runtime.gpu.handles.get(module, LoadedModule).module.variables
    if span := variables.get(name := runtime.process.get_text(symbol)):
        runtime.variables[host] = span
        if runtime.process.runtime.managed_start <= host < runtime.process.runtime.managed_end:
            name = "" if name.startswith("_Z") else name
            runtime.gpu.managed.add(Mirror(host, span.address, size, name, is_stale=True))


@calls.implement("refuse")
def _refuse(runtime: Runtime, what: int) -> None:
    runtime.gpu.refuse_call(runtime.process.get_text(what))


# Kernels


@calls.implement("cudaLaunchKernel")
def _launch(runtime: Runtime, stub: int, arguments: int, cooperative: int, *shape: int) -> None:
    call = "cuLaunchCooperativeKernel" if cooperative else "cuLaunchKernel"
    _check_shape(runtime, stub, shape[:3], shape[3:6])
    try:
        runtime.shared(call, runtime.kernel(stub), *shape, arguments, 0)
    except DeviceError as error:
        if (status := errors.status_of(error)) in errors.STICKY:
            return runtime.errors.launched(status)
        if _is_beyond_limits(runtime.gpu, shape[:3], shape[3:6]):
            raise RuntimeFailure(errors.INVALID_CONFIGURATION, str(error)) from error
        raise
    return runtime.errors.launched()


def _check_shape(runtime: Runtime, stub: int, grid: Sequence[int], block: Sequence[int]) -> None:
    gpu, handle = runtime.gpu, runtime.kernel(stub)
    kernel = gpu.handles.get(handle, Kernel)
    if is_trusted(kernel.name) or not (label := kernel.owner.build.labeller):
        return
    written = zip((grid, block), runtime.source.sides_written(gpu.code.running()), strict=True)
    sides = (given[:count] if math.prod(given[count:]) == 1 else given for given, count in written)
    advise_on_flat_launch(gpu, handle, label(kernel.name, ()).title, *sides)


def _is_beyond_limits(gpu: Forwarder, grid: Sequence[int], block: Sequence[int]) -> bool:
    limits = gpu.info.attributes
    most = (limits[f"MAX_{name}_DIM_{axis}"] for name in ("GRID", "BLOCK") for axis in "XYZ")
    fits = all(0 < side <= limit for side, limit in zip((*grid, *block), most, strict=True))
    return not fits or math.prod(block) > limits["MAX_THREADS_PER_BLOCK"]


@calls.implement("cudaFuncGetAttributes")
def _attribute(runtime: Runtime, out: int, attribute: int, stub: int) -> None:
    runtime.shared("cuFuncGetAttribute", out, attribute, runtime.kernel(stub))
    if attribute == _PTX_VERSION:
        # CUB picks its kernels by this, and a newer card runs PTX for an older capability.
        major, minor = min(runtime.gpu.info.compute_capability, CAPABILITY)
        runtime.process.put_int(out, 10 * major + minor)


@calls.implement("cudaFuncSetAttribute")
def _set_attribute(runtime: Runtime, stub: int, attribute: int, value: int) -> None:
    runtime.shared("cuFuncSetAttribute", runtime.kernel(stub), attribute, value)


@calls.implement("cudaOccupancyMaxActiveBlocksPerMultiprocessor")
@calls.implement("cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags")
def _active_blocks(runtime: Runtime, out: int, stub: int, *rest: int) -> None:
    runtime.shared("cuOccupancyMaxActiveBlocksPerMultiprocessor", out, runtime.kernel(stub), *rest)


# Memory


def _allocate(call: str, runtime: Runtime, out: int, *rest: int) -> None:
    gpu, (written,) = runtime.gpu, runtime.written(call, 1)
    if not out:
        message = f"{call} is given a null pointer to fill in. Pass the pointer's address, with &."
        runtime.reject(misuse(gpu.code.running(), message))
    gpu.thread.pointer_name = name = pointer_name(written) if "&" in written else ""
    try:
        runtime.shared(call, out, *rest)
    finally:
        gpu.thread.pointer_name = ""
    if address := gpu.host.get_word(out):
        span = gpu.device_memory.find(address)
        size = span.size if span else rest[0]
        runtime.pointers.add(Allocation(_ALLOCATORS[call], address, size, name, gpu.code.running()))


def _free(call: str, runtime: Runtime, address: int, stream: int | None = None) -> None:
    gpu, allocation = runtime.gpu, runtime.pointers.from_cuda(address)
    if not address or address in runtime.pointers.reset:
        return
    is_live = allocation and allocation.start == address and not allocation.is_freed
    if not (allocation and is_live and RELEASES[allocation.where] == call):
        runtime.reject(explain_bad_free(gpu.code.running(), runtime.pointers.find(address), call))
    if allocation.is_argument:
        message = f"{allocation.name} belongs to the caller of solve, so do not free it."
        runtime.reject(misuse(gpu.code.running(), message))
    if stream is None:
        gpu.synchronize(device=gpu.current_device)
    runtime.release(allocation)


for _call in _ALLOCATORS:
    calls.implement(_call)(functools.partial(_allocate, _call))
calls.implement("cudaFree", "cudaFreeAsync")(functools.partial(_free, "cudaFree"))
calls.implement("cudaFreeHost")(functools.partial(_free, "cudaFreeHost"))


def _check_size(runtime: Runtime, addresses: Iterable[int], size: int, written: str) -> None:
    if written and (place := runtime.gpu.code.running()):
        text, pointers = runtime.source.of(place.file), runtime.pointers
        found = (
            mistakes.count_for_bytes(place, pointers, it, size, written, text) for it in addresses
        )
        if finding := next(filter(None, found), None):
            runtime.gpu.report(finding)


@calls.implement("cudaMemcpy", "cudaMemcpyAsync")
def _copy(runtime: Runtime, target: int, source: int, size: int, kind: int, *stream: int) -> None:
    *names, written_size = runtime.written("cudaMemcpy(?:Async)?", 3)
    if kind not in range(copies.INFER_DIRECTION + 1):
        raise RuntimeFailure(21, f"{kind} is not a direction of copy")
    if size:
        place, ends = runtime.gpu.code.running(), (target, source)
        wrong = mistakes.wrong_direction(place, runtime.pointers, ends, tuple(names), kind)
        if wrong and wrong.severity == "advice":
            runtime.gpu.report(wrong)
            kind = copies.TO_DEVICE | copies.FROM_DEVICE
        elif wrong:
            runtime.reject(wrong)
        _check_size(runtime, ends, size, written_size)
    runtime.shared("cudaMemcpy", target, source, size, kind, *stream)


@calls.implement("overrun")
def _overrun(runtime: Runtime, target: int, source: int, size: int, kind: int, *rooms: int) -> None:
    """A cudaMemcpy that is larger than one of its variables. A room of -1 is not known."""
    place, names = runtime.gpu.code.running(), runtime.written("cudaMemcpy", 2)
    wrong = mistakes.wrong_direction(place, runtime.pointers, (target, source), names, kind)
    runtime.reject(wrong or mistakes.overrun(place, size % 2**64, names, rooms))


@calls.implement("cudaMemset", "cudaMemsetAsync")
def _fill(runtime: Runtime, address: int, value: int, size: int, *stream: int) -> None:
    name, _, written_size = runtime.written("cudaMemset(?:Async)?", 3)
    if size and not (runtime.pointers.from_cuda(address) or runtime.pointers.is_on_device(address)):
        message = (
            f"cudaMemset fills device memory, but {pointer_name(name) or 'its pointer'} is "
            f"{'host memory. Use memset' if address else 'null. Allocate it first'}."
        )
        runtime.reject(misuse(runtime.gpu.code.running(), message))
    _check_size(runtime, [address], size, written_size)
    runtime.shared("cudaMemset", address, value, size, *stream)


@calls.implement("cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync")
def _copy_to_variable(
    runtime: Runtime, symbol: int, source: int, size: int, offset: int, kind: int, *stream: int
) -> None:
    target = _variable_address(runtime, symbol) + offset
    _check_size(runtime, [target, source], size, runtime.written(r"cudaMemcpyToSymbol\w*", 3)[2])
    runtime.shared("cudaMemcpy", target, source, size, kind, *stream)


@calls.implement("cudaMemcpyFromSymbol", "cudaMemcpyFromSymbolAsync")
def _copy_from_variable(
    runtime: Runtime, target: int, symbol: int, size: int, offset: int, kind: int, *stream: int
) -> None:
    source = _variable_address(runtime, symbol) + offset
    runtime.shared("cudaMemcpy", target, source, size, kind, *stream)


def _variable_address(runtime: Runtime, symbol: int) -> int:
    address = runtime.variable(symbol).address
    return symbol if runtime.gpu.managed.find(symbol) else address


@calls.implement("cudaGetSymbolAddress")
def _get_variable_address(runtime: Runtime, out: int, symbol: int) -> None:
    runtime.process.put_word(out, _variable_address(runtime, symbol))


@calls.implement("cudaGetSymbolSize")
def _get_variable_size(runtime: Runtime, out: int, symbol: int) -> None:
    runtime.process.put_word(out, runtime.variable(symbol).size)


# The device and its errors


@calls.implement("cudaThreadSynchronize")
def _synchronize(runtime: Runtime) -> None:
    runtime.shared("cudaDeviceSynchronize")


@calls.implement("cudaDeviceReset", "cudaThreadExit")
def _reset(runtime: Runtime) -> None:
    runtime.gpu.synchronize()
    runtime.free_everything()
    runtime.errors.reset()


@calls.implement("cudaChooseDevice")
def _choose_device(runtime: Runtime, out: int, wanted: int) -> None:
    runtime.process.put_int(out, 0)


@calls.implement("cudaRuntimeGetVersion", "cudaDriverGetVersion")
def _version(runtime: Runtime, out: int) -> None:
    runtime.process.put_int(out, _VERSION)


@calls.implement("cudaGetLastError")
def _take_last_error(runtime: Runtime) -> int:
    return runtime.errors.last(clear=True)


@calls.implement("cudaPeekAtLastError")
def _peek_at_last_error(runtime: Runtime) -> int:
    return runtime.errors.last(clear=False)


@calls.implement("cudaGetErrorString")
def _error_text(runtime: Runtime, status: int) -> int:
    return runtime.process.constant(errors.TEXTS.get(status) or runtime_error_name(status))
