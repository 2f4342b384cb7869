"""A script that starts NVIDIA's driver, and prints its folders and the UUID of its first card.

It runs in a process of its own, since a driver can crash or hang, and imports only the standard
library. It opens no context, so it disturbs nothing that is running on the card.
"""

import ctypes
import json
import os
import re
import sys
import uuid
from pathlib import Path

_RTLD_DI_ORIGIN = 6
_DRIVER_LIBRARY = re.compile(r"(/.+)/lib(?:cuda|nvidia-|dxcore)[^/]*$", re.MULTILINE)


def _first_card(driver: ctypes.CDLL) -> str:
    """The first card's name for `CUDA_VISIBLE_DEVICES`, or "" if no card works."""
    device = ctypes.c_int()
    whole, part = ctypes.create_string_buffer(16), ctypes.create_string_buffer(16)
    failed = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetUuid(whole, device)
        # For a MIG instance, this gives the instance's UUID. Otherwise it gives the same as above.
        or driver.cuDeviceGetUuid_v2(part, device)
    )
    prefix = "GPU" if whole.raw == part.raw else "MIG"
    return "" if failed else f"{prefix}-{uuid.UUID(bytes=part.raw)}"


def _folders(driver: ctypes.CDLL) -> list[str]:
    """The folder where the library was found, and those of its real files if it is a link."""
    origin = ctypes.create_string_buffer(4096)
    ctypes.CDLL(None).dlinfo(ctypes.c_void_p(driver._handle), _RTLD_DI_ORIGIN, origin)
    mapped = _DRIVER_LIBRARY.findall(os.fsdecode(Path("/proc/self/maps").read_bytes()))
    return list(dict.fromkeys(filter(None, [os.fsdecode(origin.value), *mapped])))


if __name__ == "__main__":
    library = ctypes.CDLL("libcuda.so.1")
    print("\n" + json.dumps([_first_card(library), _folders(library)]))
    sys.stdout.flush()
    os._exit(0)  # A broken driver can hang as it is unloaded.
