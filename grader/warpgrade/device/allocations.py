"""Tracks the memory allocated on each device, and enforces the cap on it."""

import dataclasses
from collections import Counter

from warpgrade.protocol.commands import Allocate, DeviceError, DeviceInfo


class Allocations:
    def __init__(self, info: DeviceInfo, memory_bytes: int | None) -> None:
        self._devices = info.count
        # Two virtual devices share one store of memory.
        self._cap = memory_bytes or (info.total_bytes // info.count if info.count > 1 else None)
        self.live: dict[int, Allocate] = {}
        self._bytes: Counter[int] = Counter()
        self._by_program: set[int] = set()
        self.held_bytes = 0
        """Live bytes that the program itself allocated. Its arguments are not included."""

    @property
    def live_bytes(self) -> int:
        return self._bytes.total()

    def require_device(self, device: int) -> None:
        if device not in range(self._devices):
            raise DeviceError("CUDA_ERROR_INVALID_DEVICE", f"there is no device {device}")

    def require_room(self, request: Allocate) -> None:
        used = self._bytes[request.device]
        if self._cap and used + request.size > self._cap:
            message = (
                f"cannot allocate {request.size:,} bytes: {used:,} of the "
                f"{self._cap:,} allowed are in use"
            )
            raise DeviceError("CUDA_ERROR_OUT_OF_MEMORY", message)

    def add(self, address: int, request: Allocate, *, by_program: bool) -> None:
        self.live[address] = request
        self._bytes[request.device] += request.size
        if by_program:
            self._by_program.add(address)
            self.held_bytes += request.size

    def remove(self, address: int) -> None:
        if request := self.live.pop(address, None):
            self._bytes[request.device] -= request.size
            if address in self._by_program:
                self._by_program.remove(address)
                self.held_bytes -= request.size

    def within_cap(self, info: DeviceInfo, device: int) -> DeviceInfo:
        """Lower the memory figures in `info` to the cap, so that a program sees its real limit."""
        if not self._cap:
            return info
        free = min(info.free_bytes, self._cap - self._bytes[device])
        total = min(info.total_bytes, self._cap)
        return dataclasses.replace(info, total_bytes=total, free_bytes=free)
