"""The side of a sandbox that a job's module sees."""

import functools
import json
import os
import socket

SOCKETS_VARIABLE = "WARPGRADE_SOCKETS"


@functools.cache
def inherited_sockets() -> dict[str, socket.socket]:
    """In a job's own process, return the sockets of `Job.sockets` by name."""
    descriptors: dict[str, int] = json.loads(os.environ.pop(SOCKETS_VARIABLE))
    for descriptor in descriptors.values():
        os.set_inheritable(descriptor, False)
        os.set_blocking(descriptor, True)
    return {name: socket.socket(fileno=descriptor) for name, descriptor in descriptors.items()}
