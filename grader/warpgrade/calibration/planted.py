"""Runs kernels of `planted.cu`, and prints the kinds of error found in each as a line of JSON.

    python -m warpgrade.calibration.planted virtual|cuda KERNEL...

It is one process, so that `compute-sanitizer` has nothing else to follow.
"""

import contextlib
import json
import struct
import sys
from pathlib import Path

from warpgrade.device.backend import Backend
from warpgrade.device.server import open_backend
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.control import Open

_THREADS = 64
_ARRAY_BYTES = 4 * _THREADS


def _compile() -> bytes:
    from cuda.bindings import nvrtc

    source = Path(__file__).with_suffix(".cu")
    _, program = nvrtc.nvrtcCreateProgram(source.read_bytes(), source.name.encode(), 0, [], [])
    # The oldest target that this NVRTC has, so that any card that it supports runs the result.
    target = max(min(nvrtc.nvrtcGetSupportedArchs()[1]), 60)
    nvrtc.nvrtcCompileProgram(program, 2, [f"-arch=compute_{target}".encode(), b"-lineinfo"])
    ptx = bytearray(nvrtc.nvrtcGetPTXSize(program)[1])
    nvrtc.nvrtcGetPTX(program, ptx)
    return bytes(ptx).rstrip(b"\0")


def _errors_in(backend: Backend, module: cmd.Module, kernel: str) -> list[str]:
    data = backend.execute(cmd.Allocate(_ARRAY_BYTES))
    backend.execute(cmd.Fill(data, b"\0", _ARRAY_BYTES))
    launch = cmd.Launch(module.handle, kernel, (1, 1, 1), (_THREADS, 1, 1), struct.pack("<Q", data))
    with contextlib.suppress(cmd.DeviceError):
        backend.execute(launch)
    return sorted({found.kind for found in backend.take_findings() if found.severity == "error"})


if __name__ == "__main__":
    backend = open_backend(Open("cuda" if sys.argv[1] == "cuda" else "virtual"))
    module = backend.execute(cmd.LoadModule(_compile()))
    print(json.dumps({kernel: _errors_in(backend, module, kernel) for kernel in sys.argv[2:]}))
