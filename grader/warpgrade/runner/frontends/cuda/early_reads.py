"""Catches the host's use of pinned memory that an asynchronous copy has yet to fill."""

import mmap

from warpgrade.findings import finding_at
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.host import NO_ACCESS, READ_WRITE


class EarlyReads:
    """Protects such memory while the program runs, and opens it for each of its CUDA calls."""

    def __init__(self, gpu: Forwarder) -> None:
        self._gpu = gpu
        self._protected: set[int] = set()

    def protect(self) -> None:
        gpu = self._gpu
        spans = (gpu.pinned_memory.find(copy.host) for copy in gpu.order.deferred_downloads)
        # Registered memory shares its pages with other data, so only CUDA's own is protected.
        self._protected = {span.address for span in spans if span} & gpu.host_buffers.keys()
        for address in self._protected:
            gpu.host.protect(address, gpu.host_buffers[address], NO_ACCESS, self._touched)

    def open(self) -> None:
        gpu = self._gpu
        while self._protected:
            address = self._protected.pop()
            gpu.host.protect(address, gpu.host_buffers[address], READ_WRITE, self._touched)

    def _touched(self, address: int) -> bool:
        gpu, page = self._gpu, address - address % mmap.PAGESIZE
        if not (span := gpu.pinned_memory.find(page)) or span.address not in self._protected:
            return False
        copies = gpu.order.deferred_downloads
        copy = next((it for it in copies if 0 <= address - it.host < len(it.data)), None)
        if copy is None:
            gpu.host.protect(page, mmap.PAGESIZE, READ_WRITE, self._touched)
            return True
        message = (
            "The host uses pinned memory that the device may not have filled yet: the GPU works in "
            "the background. Call cudaStreamSynchronize or cudaDeviceSynchronize before this line."
        )
        place = gpu.code.running()
        filled = copy.place if place else None
        note = "filled here" if filled else ""
        gpu.report(finding_at(place, "race", message, other=filled, other_note=note))
        self.open()
        return True
