"""What only NVML knows: the driver's release, and how each card is connected."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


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


def probe() -> Connections:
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
