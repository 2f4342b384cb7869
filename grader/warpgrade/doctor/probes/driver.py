"""Asks CUDA's driver and NVML about the cards."""

import uuid
from collections.abc import Callable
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


def read_driver() -> Driver:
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


@dataclass(frozen=True)
class Links:
    """How a card is connected. A figure that the card does not report is 0."""

    pcie_generation: int
    """The highest that both card and slot support. An idle card drops below it to save power."""
    pcie_lanes: int
    nvlinks: int


@dataclass(frozen=True)
class Connections:
    release: str
    by_uuid: dict[str, Links]


def read_links() -> Connections:
    """Read the driver's release and each card's links, which only NVML reports."""
    from cuda.bindings import nvml

    def optional(query: Callable[..., Any], *arguments: int) -> Any:
        try:
            return query(*arguments)
        except nvml.NvmlError:
            return 0

    nvml.init_v2()
    by_uuid = {}
    for index in range(nvml.device_get_count_v2()):
        if card := optional(nvml.device_get_handle_by_index_v2, index):
            links = range(nvml.NVLINK_MAX_LINKS)
            by_uuid[str(optional(nvml.device_get_uuid, card))] = Links(
                optional(nvml.device_get_max_pcie_link_generation, card),
                optional(nvml.device_get_curr_pcie_link_width, card),
                sum(bool(optional(nvml.device_get_nvlink_state, card, link)) for link in links),
            )
    return Connections(nvml.system_get_driver_version(), by_uuid)
