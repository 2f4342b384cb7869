"""Entry point of the device process, started by a sandbox."""

import os
import sys

from warpgrade.device.backend import DEVICE_FAULT_STATUS, DeviceFault
from warpgrade.device.server import serve
from warpgrade.protocol import Channel
from warpgrade.sandbox.interface import inherited_sockets

if __name__ == "__main__":
    sockets = inherited_sockets()
    try:
        serve(Channel(sockets["judge"]), Channel(sockets["runner"]))
    except DeviceFault as fault:
        print(f"\n{fault}", file=sys.stderr, flush=True)
        os._exit(DEVICE_FAULT_STATUS)  # A failed driver can hang as it is unloaded.
