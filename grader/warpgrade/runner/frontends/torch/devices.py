"""What `torch.cuda` and `torch.accelerator` say about the devices and their memory."""

import ctypes
import uuid
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

from warpgrade.protocol import commands as cmd
from warpgrade.runner.frontends.torch import runtime
from warpgrade.runner.frontends.torch.names import replace
from warpgrade.runner.frontends.torch.usage import usage_of

_ATTRIBUTES = {
    "multi_processor_count": "MULTIPROCESSOR_COUNT",
    "max_threads_per_multi_processor": "MAX_THREADS_PER_MULTIPROCESSOR",
    "max_threads_per_block": "MAX_THREADS_PER_BLOCK",
    "regs_per_multiprocessor": "MAX_REGISTERS_PER_MULTIPROCESSOR",
    "warp_size": "WARP_SIZE",
    "L2_cache_size": "L2_CACHE_SIZE",
    "clock_rate": "CLOCK_RATE",
    "memory_clock_rate": "MEMORY_CLOCK_RATE",
    "memory_bus_width": "GLOBAL_MEMORY_BUS_WIDTH",
    "shared_memory_per_block": "MAX_SHARED_MEMORY_PER_BLOCK",
    "shared_memory_per_block_optin": "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN",
    "shared_memory_per_multiprocessor": "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR",
    "is_integrated": "INTEGRATED",
    "is_multi_gpu_board": "MULTI_GPU_BOARD",
    "pci_bus_id": "PCI_BUS_ID",
    "pci_device_id": "PCI_DEVICE_ID",
    "pci_domain_id": "PCI_DOMAIN_ID",
}
"""The `CUdevice_attribute` behind each of PyTorch's properties."""
_RUNTIME_CALLS = ("cudaHostRegister", "cudaHostUnregister", "cudaProfilerStart", "cudaProfilerStop")


class _Properties(SimpleNamespace):
    def __repr__(self) -> str:
        return (
            f"_CudaDeviceProperties(name='{self.name}', major={self.major}, minor={self.minor}, "
            f"total_memory={self.total_memory // 2**20}MB, "
            f"multi_processor_count={self.multi_processor_count}, uuid={self.uuid}, "
            f"L2_cache_size={self.L2_cache_size // 2**20}MB)"
        )


def _properties(device: int) -> _Properties:
    info, identity = runtime.gpu.info, (ctypes.c_char * 16)()
    runtime.call("cuDeviceGetUuid", ctypes.addressof(identity), device)
    return _Properties(
        name=info.name,
        gcnArchName=info.name,
        major=info.compute_capability[0],
        minor=info.compute_capability[1],
        total_memory=info.total_bytes,
        uuid=uuid.UUID(bytes=identity.raw),
        **{name: info.attributes.get(attribute, 0) for name, attribute in _ATTRIBUTES.items()},
    )


def _exchange_device(device: int) -> int:
    if device < 0:
        return -1
    previous = runtime.gpu.current_device
    runtime.call("cudaSetDevice", device)
    return previous


def _synchronize(device: Any = None) -> None:
    with runtime.on_device(runtime.index_of(device)):
        runtime.call("cudaDeviceSynchronize")


def _memory_info(device: Any = None) -> tuple[int, int]:
    info = runtime.send(cmd.Describe(runtime.index_of(device)))
    return info.free_bytes, info.total_bytes


def _empty_cache() -> None:
    for device in range(runtime.gpu.info.count):
        usage_of(device).empty_cache()


class _Runtime:
    """What `torch.cuda.cudart()` returns. A call that fails raises, so each returns success."""

    cudaError = SimpleNamespace(success=0)

    def __getattr__(self, name: str) -> Callable[..., int]:
        if name not in _RUNTIME_CALLS:
            raise AttributeError(f"torch.cuda.cudart() has no {name}")
        return lambda *arguments: runtime.call(name, *arguments) or 0


def _do_nothing(*_: object) -> None:
    pass


def install() -> None:
    gpu = runtime.gpu
    # Each has a name for `torch.cuda`, and one for `torch.accelerator`.
    for cuda, accelerator, function in (
        ("getDevice", "getDeviceIndex", lambda: gpu.current_device),
        ("setDevice", "setDeviceIndex", _exchange_device),
        ("exchangeDevice", "exchangeDevice", _exchange_device),
        ("maybeExchangeDevice", "maybeExchangeDevice", _exchange_device),
        ("synchronize", "synchronizeDevice", _synchronize),
        ("emptyCache", "emptyCache", _empty_cache),
        ("memoryStats", "getDeviceStats", lambda device: usage_of(device).statistics()),
        ("resetPeakMemoryStats", "resetPeakStats", lambda device: usage_of(device).reset_peaks()),
        (
            "resetAccumulatedMemoryStats",
            "resetAccumulatedStats",
            lambda device: usage_of(device).reset_totals(),
        ),
    ):
        replace(torch._C, **{f"_cuda_{cuda}": function, f"_accelerator_{accelerator}": function})
    replace(
        torch._C,
        _cuda_getDeviceCount=lambda: gpu.info.count,
        _cuda_getArchFlags=lambda: "sm_{}{}".format(*gpu.info.compute_capability),
        _cuda_getAllocatorBackend=lambda: "native",
        _cuda_canDeviceAccessPeer=lambda device, peer: False,
        _cuda_hasPrimaryContext=lambda device: True,
        _cuda_ipc_collect=_do_nothing,
        _cuda_clearCublasWorkspaces=_do_nothing,
        _accelerator_isAllocatorInitialized=lambda: True,
        _accelerator_getMemoryInfo=_memory_info,
    )
    replace(
        torch.cuda,
        _initialized=True,
        _cudart=_Runtime(),
        _is_in_bad_fork=lambda: False,
        _exchange_device=_exchange_device,
        _maybe_exchange_device=_exchange_device,
        is_available=lambda: True,
        mem_get_info=_memory_info,
    )
    torch.cuda._get_device_properties = _properties  # CUDA's initialisation would add it.
    replace(torch.cuda.memory, mem_get_info=_memory_info)
    replace(torch.backends.cuda, is_built=lambda: True)
