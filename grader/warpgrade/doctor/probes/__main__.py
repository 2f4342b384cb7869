"""`python -m warpgrade.doctor.probes MODULE FUNCTION ARGUMENT...` prints a probe's result."""

import importlib
import json
import os
import resource
import sys

from warpgrade.doctor.probes import ProbeFailure
from warpgrade.protocol.codec import encode
from warpgrade.protocol.commands import DeviceError


def main(module: str, function: str, *arguments: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints must not mix with the answer.
    try:
        probe = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        found = probe(*arguments)
    except Exception as error:
        code = error.code if isinstance(error, DeviceError) else type(error).__name__
        found = ProbeFailure(code, " ".join(str(error).split()))
    json.dump(encode(found, []), answer)
    answer.flush()
    os._exit(0)  # A broken driver can hang as it is unloaded.


if __name__ == "__main__":
    main(*sys.argv[1:])
