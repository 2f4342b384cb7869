"""Card profiles, scaled down so that small inputs fill the card as large ones fill the real one."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from warpgrade.protocol.commands import DeviceError

Pipe = Literal["integer", "float16", "float32", "float64", "special", "tensor", "memory", "barrier"]

SMS = 16
WARP = 32
SECTOR_BYTES = 32
MAX_THREADS = 1024
MAX_BLOCK = (1024, 1024, 64)
MAX_GRID = (2**31 - 1, 65535, 65535)
MAX_STATIC_SHARED_BYTES = 48 * 2**10

_PROFILES = Path(__file__).parent / "profiles"
_REGISTERS_PER_GRANT = 256
_BUS_BITS = 1024
"""A nominal width. The memory clock is whatever gives the profile's bandwidth on it."""


@dataclass(frozen=True)
class Card:
    """A card's profile. A `real_` field is for the whole card, before `scale` is applied."""

    name: str
    compute_capability: tuple[int, int]
    real_sms: int
    hertz: float
    threads_per_sm: int
    blocks_per_sm: int
    registers_per_sm: int
    shared_bytes_per_sm: int
    shared_bytes_per_block: int
    l1_bytes: int
    real_l2_bytes: int
    real_dram_bytes_per_second: float
    l2_bytes_per_cycle: float
    l1_cycles: int
    l2_cycles: int
    dram_cycles: int
    real_launch_seconds: float
    real_pinned_bytes_per_second: float
    real_pageable_bytes_per_second: float
    issues_per_cycle: float
    passes_per_cycle: float
    """How many passes of 128 bytes go through L1 or shared memory in a cycle."""
    lanes_per_cycle: dict[Pipe, float]
    """Each pipe's throughput. A warp's unit of `tensor` work is a 16 x 16 x 16 float16 product."""
    sms: int = SMS

    @property
    def scale(self) -> float:
        return self.sms / self.real_sms

    @property
    def l2_bytes(self) -> int:
        return int(self.real_l2_bytes * self.scale)

    @property
    def dram_bytes_per_second(self) -> float:
        return self.real_dram_bytes_per_second * self.scale

    @property
    def peak_flops(self) -> float:
        """The peak rate in float32, without tensor cores."""
        return 2 * self.lanes_per_cycle["float32"] * self.sms * self.hertz

    @property
    def launch_seconds(self) -> float:
        return self.real_launch_seconds * self.scale

    def bus_seconds(self, size: int, pinned: bool) -> float:
        """The time to copy `size` bytes between the host and the card."""
        rate = self.real_pinned_bytes_per_second if pinned else self.real_pageable_bytes_per_second
        return self.launch_seconds + size / (rate * self.scale)

    def dram_seconds(self, moved_bytes: int) -> float:
        """The time of a copy or fill on the card, which reads and writes `moved_bytes` in all."""
        return self.launch_seconds + moved_bytes / self.dram_bytes_per_second

    def resident_blocks(self, threads: int, shared_bytes: int, registers: int = 1) -> int:
        """How many blocks of this size fit on one SM at once."""
        warps = -(-threads // WARP)
        per_warp = -(-registers * WARP // _REGISTERS_PER_GRANT) * _REGISTERS_PER_GRANT
        limits = (
            self.blocks_per_sm,
            self.threads_per_sm // WARP // warps,
            self.shared_bytes_per_sm // max(shared_bytes, 1),
            self.registers_per_sm // max(per_warp, 1) // warps,
        )
        return max(min(limits), 1)

    def attributes(self) -> dict[str, int]:
        """The card's attributes, by their names in `CUdevice_attribute`."""
        return {
            **{f"MAX_BLOCK_DIM_{axis}": side for axis, side in zip("XYZ", MAX_BLOCK, strict=True)},
            **{f"MAX_GRID_DIM_{axis}": side for axis, side in zip("XYZ", MAX_GRID, strict=True)},
            "MAX_THREADS_PER_BLOCK": MAX_THREADS,
            "WARP_SIZE": WARP,
            "MULTIPROCESSOR_COUNT": self.sms,
            "MAX_BLOCKS_PER_MULTIPROCESSOR": self.blocks_per_sm,
            "MAX_THREADS_PER_MULTIPROCESSOR": self.threads_per_sm,
            "MAX_REGISTERS_PER_MULTIPROCESSOR": self.registers_per_sm,
            "MAX_REGISTERS_PER_BLOCK": self.registers_per_sm,
            "MAX_SHARED_MEMORY_PER_BLOCK": MAX_STATIC_SHARED_BYTES,
            "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": self.shared_bytes_per_block,
            "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": self.shared_bytes_per_sm,
            "TOTAL_CONSTANT_MEMORY": 64 * 2**10,
            "L2_CACHE_SIZE": self.l2_bytes,
            "CLOCK_RATE": int(self.hertz / 1000),
            "GLOBAL_MEMORY_BUS_WIDTH": _BUS_BITS,
            "MEMORY_CLOCK_RATE": round(self.dram_bytes_per_second / (2 * _BUS_BITS / 8) / 1000),
            "COOPERATIVE_LAUNCH": 1,
            "CONCURRENT_KERNELS": 1,
            "ASYNC_ENGINE_COUNT": 2,
            "GPU_OVERLAP": 1,
            "STREAM_PRIORITIES_SUPPORTED": 1,
            "GLOBAL_L1_CACHE_SUPPORTED": 1,
            "LOCAL_L1_CACHE_SUPPORTED": 1,
            "MAX_PITCH": 2**31 - 1,
            "TEXTURE_ALIGNMENT": 512,
            "UNIFIED_ADDRESSING": 1,
        }


def card_names() -> list[str]:
    return sorted(path.stem for path in _PROFILES.glob("*.toml"))


def load_card(name: str) -> Card:
    if name not in card_names():
        message = f"there is no card profile {name!r}; choose from {', '.join(card_names())}"
        raise DeviceError("CUDA_ERROR_INVALID_DEVICE", message)
    return read_card(_PROFILES / f"{name}.toml")


def read_card(path: Path) -> Card:
    fields = tomllib.loads(path.read_text())
    del fields["format"]
    fields["compute_capability"] = tuple(fields["compute_capability"])
    return Card(**fields)
