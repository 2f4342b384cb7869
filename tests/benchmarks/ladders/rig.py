"""Runs CUDA C++ on a virtual GPU that models a given card, with cold caches each time."""

import struct
from pathlib import Path

import numpy as np

from tests.device.cuda.programs import ptx_of
from warpgrade.device.virtual.backend import VirtualBackend
from warpgrade.model.cards import card_names, load_card, read_card
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.control import Configure

FOLDER = Path(__file__).parent


class Rig:
    def __init__(self, card, source, target=75):
        profile = (
            load_card(card) if card in card_names() else read_card(FOLDER / f"cards/{card}.toml")
        )
        self._device = VirtualBackend(profile)
        self._module = self._device.execute(cmd.LoadModule(ptx_of(source, target)))

    def launch(self, kernel, grid, block, *arguments, shared_bytes=0):
        """Run a kernel and return its profile. Arrays are copied in, and back out."""
        device, parameters, addresses = self._device, b"", []
        for value, slot in zip(arguments, self._module.kernels[kernel], strict=True):
            code = "f" if isinstance(value, float) else "i"
            if isinstance(value, np.ndarray):
                addresses.append((value, device.execute(cmd.Allocate(value.nbytes))))
                device.execute(cmd.Upload(addresses[-1][1], value.tobytes()))
                value, code = addresses[-1][1], "Q"
            parameters = parameters.ljust(slot.offset, b"\0") + struct.pack(f"<{code}", value)
        device.configure(Configure(checks=False, counters=True))
        shape = ((*np.atleast_1d(sides).tolist(), 1, 1)[:3] for sides in (grid, block))
        shared = {"shared_bytes": shared_bytes, "shared_limit": max(shared_bytes, 48 * 2**10)}
        device.execute(cmd.Launch(self._module.handle, kernel, *shape, parameters, **shared))
        profile = device.last_cost().profile
        assert not device.take_findings()
        for array, address in addresses:
            array.flat = np.frombuffer(
                device.execute(cmd.Download(address, array.nbytes)), array.dtype
            )
            device.execute(cmd.Free(address))
        return profile

    def upload_seconds(self, size, pinned):
        address = self._device.execute(cmd.Allocate(size))
        self._device.execute(cmd.Upload(address, bytes(size), pinned=pinned))
        return self._device.last_cost().end - self._device.last_cost().start
