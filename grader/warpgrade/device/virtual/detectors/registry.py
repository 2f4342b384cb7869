"""The list of detectors. To add one, write its file and add a line here."""

import pkgutil

from warpgrade.device.virtual.detectors.base import Detector

DETECTORS = (
    "ownership:DeviceOwnership",
    "limits:LaunchLimits",
    "bounds:Bounds",
    "races:Races",
    "streams:StreamRaces",
    "uninitialized:Uninitialized",
    "hangs:Hangs",
    "barriers:BarrierDivergence",
    "grid_barriers:GridBarriers",
    "views:Views",
)
"""Each is `module:Class`. Hooks are called in this order, so add a new detector at the end."""

# Loaded on import, so that processes forked after a preload have them all already.
DETECTOR_CLASSES: list[type[Detector]] = [
    pkgutil.resolve_name(f"{__package__}.{name}") for name in DETECTORS
]
