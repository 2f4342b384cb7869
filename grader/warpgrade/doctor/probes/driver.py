"""Asks CUDA's driver and NVML about the cards."""

import uuid
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Gpu:
    name: str
    uuid: str
    memory_bytes: int
    compute_capability: tuple[int, int]
    multiprocessors: int
    peers: tuple[int, ...]
    """The indices of the other cards whose memory this one can access directly."""


@dataclass(frozen=True)
class Driver:
    cuda: tuple[int, int]
    """The newest version of CUDA that the driver supports."""
    gpus: tuple[Gpu, ...]


def probe() -> Driver:
    from warpgrade.device.cuda.driver import call, cu

    call(cu.cuInit, 0)
    version = call(cu.cuDriverGetVersion)
    devices = [call(cu.cuDeviceGet, index) for index in range(call(cu.cuDeviceGetCount))]
    gpus = tuple(_describe(devices, index) for index in range(len(devices)))
    return Driver((version // 1000, version % 1000 // 10), gpus)


def _describe(devices: list[Any], index: int) -> Gpu:
    from warpgrade.device.cuda.driver import call, cu

    device = devices[index]

    def attribute(name: str) -> int:
        key = getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(call(cu.cuDeviceGetAttribute, key, device))

    return Gpu(
        call(cu.cuDeviceGetName, 256, device).partition(b"\0")[0].decode(errors="replace"),
        f"GPU-{uuid.UUID(bytes=bytes(call(cu.cuDeviceGetUuid, device).bytes))}",
        int(call(cu.cuDeviceTotalMem, device)),
        (attribute("COMPUTE_CAPABILITY_MAJOR"), attribute("COMPUTE_CAPABILITY_MINOR")),
        attribute("MULTIPROCESSOR_COUNT"),
        tuple(
            number
            for number, other in enumerate(devices)
            if number != index and call(cu.cuDeviceCanAccessPeer, device, other)
        ),
    )
