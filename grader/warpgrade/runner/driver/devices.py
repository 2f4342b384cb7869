"""Calls about the devices, the one context of each, versions and errors."""

import ctypes
import functools
import hashlib
import re

from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.driver.calls import Calls, invalid_value, runtime_error_name
from warpgrade.runner.driver.forwarder import Forwarder
from warpgrade.runner.driver.handles import CONTEXT

calls = Calls()
calls.ignore("cuInit", "cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxSetFlags")
calls.ignore("cuCtxSetCacheConfig")
calls.ignore("cuProfilerStart", "cuProfilerStop", "cudaProfilerStart", "cudaProfilerStop")

# Features that a card may have, but that the forwarded driver does not support.
_HIDDEN_ATTRIBUTES = re.compile("PAGEABLE|MEMORY_POOLS|VIRTUAL_(MEMORY|ADDRESS)|IPC")
# Fields of `cudaDeviceProp` whose attribute is not simply the same words.
_PROPERTY_ATTRIBUTES = {
    "major": "COMPUTE_CAPABILITY_MAJOR",
    "minor": "COMPUTE_CAPABILITY_MINOR",
    "regsPerBlock": "MAX_REGISTERS_PER_BLOCK",
    "regsPerMultiprocessor": "MAX_REGISTERS_PER_MULTIPROCESSOR",
    "sharedMemPerBlock": "MAX_SHARED_MEMORY_PER_BLOCK",
    "sharedMemPerBlockOptin": "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN",
    "sharedMemPerMultiprocessor": "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR",
    "reservedSharedMemPerBlock": "RESERVED_SHARED_MEMORY_PER_BLOCK",
    "totalConstMem": "TOTAL_CONSTANT_MEMORY",
    "memoryBusWidth": "GLOBAL_MEMORY_BUS_WIDTH",
}
# By `CUlimit`: bytes of stack for each thread, of the printf buffer and of the malloc heap.
_DEFAULT_LIMITS = {0: 1024, 1: 2**20, 2: 8 * 2**20}


def _require_device(gpu: Forwarder, ordinal: int) -> None:
    if ordinal and ordinal not in range(gpu.info.count):
        present = "the only one is device 0" if gpu.info.count == 1 else "there are 0 and 1"
        raise DeviceError("CUDA_ERROR_INVALID_DEVICE", f"there is no device {ordinal}: {present}")


@calls.implement("cuDriverGetVersion", "cudaDriverGetVersion", "cudaRuntimeGetVersion")
def _version(gpu: Forwarder, out: int) -> None:
    from cuda.bindings.driver import CUDA_VERSION

    gpu.host.put_int(out, CUDA_VERSION)


@calls.implement("cuDeviceGetCount", "cudaGetDeviceCount")
def _count(gpu: Forwarder, out: int) -> None:
    gpu.host.put_int(out, gpu.info.count)


@calls.implement("cuDeviceGet")
def _device(gpu: Forwarder, out: int, ordinal: int) -> None:
    _require_device(gpu, ordinal)
    gpu.host.put_int(out, ordinal)


@calls.implement("cuDeviceGetName")
def _name(gpu: Forwarder, out: int, capacity: int, device: int) -> None:
    _require_device(gpu, device)
    gpu.host.put_text(out, capacity, gpu.info.name)


@calls.implement("cuDeviceGetUuid", "cuDeviceGetUuid_v2")
def _uuid(gpu: Forwarder, out: int, device: int) -> None:
    gpu.host.write(out, hashlib.sha256(f"{gpu.info.name} {device}".encode()).digest()[:16])


@calls.implement("cuDeviceGetPCIBusId", "cudaDeviceGetPCIBusId")
def _bus(gpu: Forwarder, out: int, capacity: int, device: int) -> None:
    gpu.host.put_text(out, capacity, f"0000:{device:02x}:00.0")


@calls.implement("cuDeviceTotalMem")
def _total_memory(gpu: Forwarder, out: int, device: int) -> None:
    gpu.host.put_word(out, gpu.info.total_bytes)


@calls.implement("cuDeviceComputeCapability")
def _compute_capability(gpu: Forwarder, major: int, minor: int, device: int) -> None:
    gpu.host.put_int(major, gpu.info.compute_capability[0])
    gpu.host.put_int(minor, gpu.info.compute_capability[1])


def _attributes(gpu: Forwarder) -> dict[str, int]:
    major, minor = gpu.info.compute_capability
    offered = {
        key: value
        for key, value in gpu.info.attributes.items()
        if not _HIDDEN_ATTRIBUTES.search(key)
    }
    return offered | {
        "COMPUTE_CAPABILITY_MAJOR": major,
        "COMPUTE_CAPABILITY_MINOR": minor,
        "UNIFIED_ADDRESSING": 1,
        "CAN_MAP_HOST_MEMORY": 1,
        "HOST_REGISTER_SUPPORTED": 1,
        "MANAGED_MEMORY": 1,
        "CONCURRENT_MANAGED_ACCESS": 1,
    }


@functools.cache
def _attribute_names(number: int) -> list[str]:
    from cuda.bindings.driver import CUdevice_attribute

    members = CUdevice_attribute.__members__.items()
    return [name.removeprefix("CU_DEVICE_ATTRIBUTE_") for name, value in members if value == number]


@calls.implement("cuDeviceGetAttribute", "cudaDeviceGetAttribute")
def _attribute(gpu: Forwarder, out: int, number: int, device: int) -> None:
    _require_device(gpu, device)
    if not _attribute_names(number):
        raise invalid_value(f"there is no device attribute {number}")
    attributes = _attributes(gpu)
    gpu.host.put_int(out, max(attributes.get(name, 0) for name in _attribute_names(number)))


@calls.implement("cudaGetDeviceProperties")
def _properties(gpu: Forwarder, out: int, device: int) -> None:
    from cuda.bindings.runtime import cudaDeviceProp

    _require_device(gpu, device)
    values = {key.replace("_", ""): value for key, value in _attributes(gpu).items()}
    properties = cudaDeviceProp(_ptr=out)
    # The structure starts with the name, the UUID and the LUID in every version.
    ctypes.memset(out, 0, 256 + 16 + 8)
    gpu.host.put_text(out, 256, gpu.info.name)
    _uuid(gpu, out + 256, device)
    for field in dir(properties):
        if field.startswith(("_", "reserved")) and field not in _PROPERTY_ATTRIBUTES:
            continue
        old = getattr(properties, field)
        if isinstance(old, int):
            key = _PROPERTY_ATTRIBUTES.get(field, field).upper().replace("_", "")
            setattr(properties, field, values.get(key, 0))
        elif isinstance(old, list):
            setattr(properties, field, [0] * len(old))
    properties.totalGlobalMem = gpu.info.total_bytes
    properties.maxThreadsDim = [values.get(f"MAXBLOCKDIM{axis}", 0) for axis in "XYZ"]
    properties.maxGridSize = [values.get(f"MAXGRIDDIM{axis}", 0) for axis in "XYZ"]


@calls.implement("cuDeviceCanAccessPeer", "cudaDeviceCanAccessPeer", "cuCtxGetFlags")
def _zero(gpu: Forwarder, out: int, *_: int) -> None:
    gpu.host.put_int(out, 0)


# The context


@calls.implement("cuDevicePrimaryCtxRetain")
def _retain(gpu: Forwarder, out: int, device: int) -> None:
    _require_device(gpu, device)
    gpu.host.put_word(out, CONTEXT + device)


@calls.implement("cuDevicePrimaryCtxGetState")
def _state(gpu: Forwarder, device: int, flags: int, active: int) -> None:
    gpu.host.put_int(flags, 0)
    gpu.host.put_int(active, 1)


@calls.implement("cuCtxCreate")
def _create(gpu: Forwarder, out: int, *arguments: int) -> None:
    _retain(gpu, out, arguments[-1])
    _push(gpu, CONTEXT + arguments[-1])


@calls.implement("cuCtxDestroy")
def _destroy(gpu: Forwarder, context: int) -> None:
    del gpu.thread.contexts[-1:]


@calls.implement("cuCtxGetCurrent")
def _current(gpu: Forwarder, out: int) -> None:
    gpu.host.put_word(out, gpu.thread.contexts[-1] if gpu.thread.contexts else 0)


@calls.implement("cuCtxSetCurrent")
def _set_current(gpu: Forwarder, context: int) -> None:
    gpu.thread.contexts[-1:] = [context] if context else []


@calls.implement("cudaSetDevice")
def _set_device(gpu: Forwarder, device: int) -> None:
    _require_device(gpu, device)
    _set_current(gpu, CONTEXT + device)


@calls.implement("cuCtxPushCurrent")
def _push(gpu: Forwarder, context: int) -> None:
    gpu.thread.contexts.append(context)


@calls.implement("cuCtxPopCurrent")
def _pop(gpu: Forwarder, out: int) -> None:
    if not gpu.thread.contexts:
        raise DeviceError("CUDA_ERROR_INVALID_CONTEXT", "this thread has no current context")
    gpu.host.put_word(out, gpu.thread.contexts.pop())


@calls.implement("cuCtxGetDevice", "cuCtxGetDevice_v2", "cudaGetDevice")
def _context_device(gpu: Forwarder, out: int, context: int = 0) -> None:
    gpu.host.put_int(out, context - CONTEXT if context else gpu.current_device)


@calls.implement("cuCtxSynchronize", "cuCtxSynchronize_v2", "cudaDeviceSynchronize")
@calls.implement("cudaDeviceReset")
def _synchronize(gpu: Forwarder, context: int = 0) -> None:
    gpu.synchronize(device=context - CONTEXT if context else gpu.current_device)


@calls.implement("cuDevicePrimaryCtxReset")
def _reset(gpu: Forwarder, device: int) -> None:
    gpu.synchronize(device=device)


@calls.implement("cuCtxSetLimit", "cudaDeviceSetLimit")
def _set_limit(gpu: Forwarder, limit: int, value: int) -> None:
    gpu.settings["limit", limit] = value


def _set_preference(name: str, gpu: Forwarder, value: int) -> None:
    gpu.settings[name, gpu.current_device] = value


def _preference(name: str, gpu: Forwarder, out: int) -> None:
    gpu.host.put_int(out, gpu.settings.get((name, gpu.current_device), 0))


for _setter in ("cudaSetDeviceFlags", "cudaDeviceSetCacheConfig", "cudaDeviceSetSharedMemConfig"):
    calls.implement(_setter)(functools.partial(_set_preference, _setter))
    calls.implement(_setter.replace("Set", "Get"))(functools.partial(_preference, _setter))


@calls.implement("cuCtxGetLimit", "cudaDeviceGetLimit")
def _limit(gpu: Forwarder, out: int, limit: int) -> None:
    gpu.host.put_word(out, gpu.settings.get(("limit", limit), _DEFAULT_LIMITS.get(limit, 0)))


# Errors


def _error_name(number: int) -> str:
    from cuda.bindings.driver import CUresult

    names = (name for name, value in CUresult.__members__.items() if value == number)
    return str(next(names, "CUDA_ERROR_UNKNOWN"))


@calls.implement("cuGetErrorName")
def _driver_error_name(gpu: Forwarder, number: int, out: int) -> None:
    gpu.host.put_word(out, gpu.host.constant(_error_name(number)))


@calls.implement("cudaGetErrorName")
def _runtime_error_name(gpu: Forwarder, number: int) -> int:
    return gpu.host.constant(runtime_error_name(number))


@calls.implement("cudaGetErrorString")
def _error_text(gpu: Forwarder, number: int) -> int:
    """Describe an error, preferring the device's message for the latest failure to CUDA's own."""
    name = _error_name(number)
    if gpu.last_error and gpu.last_error.code == name:
        return gpu.host.constant(str(gpu.last_error))
    words = name.removeprefix("CUDA_ERROR_").replace("_", " ").lower()
    return gpu.host.constant(words)


@calls.implement("cuGetErrorString")
def _driver_error_text(gpu: Forwarder, number: int, out: int) -> None:
    gpu.host.put_word(out, _error_text(gpu, number))


@calls.implement("cudaPeekAtLastError")
def _peek_at_error(gpu: Forwarder) -> int:
    return gpu.thread.last_status


@calls.implement("cudaGetLastError")
def _get_last_error(gpu: Forwarder) -> int:
    status, gpu.thread.last_status = gpu.thread.last_status, 0
    return status
