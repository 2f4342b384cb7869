"""Loads the virtual GPU and its common instructions once, for every device that is forked after."""

import importlib

from warpgrade.device.assembler import assemble
from warpgrade.device.virtual.instructions.registry import common_units
from warpgrade.device.virtual.jit.units import library

_EMPTY_KERNEL = b".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }"


def preload() -> None:
    importlib.import_module("warpgrade.device.server")
    importlib.import_module("warpgrade.device.virtual.backend")
    for unit in common_units():
        library().address(unit)
    assemble(_EMPTY_KERNEL, (8, 0))
