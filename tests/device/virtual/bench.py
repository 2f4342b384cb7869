"""Runs CUDA C++, through the real compiler, or PTX on a virtual GPU in this process."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import nvidia
from cuda.bindings import nvrtc

from warpgrade.device.virtual.backend import VirtualBackend
from warpgrade.findings import Place
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.control import Configure

HEADER = ".version 8.8\n.target sm_80\n.address_size 64\n"
HOST_LINE = Place("host.py", 1)


@functools.cache
def compiled(source, debug=False):
    roots = [Path(root) for root in nvidia.__path__]
    options = [b"-arch=compute_80", b"-G" if debug else b"-lineinfo", b"-std=c++17"]
    options += [f"-I{folder}".encode() for root in roots for folder in root.glob("*/include")]
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"/kernel.cu", 0, [], [])
    (failed,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    # Not `bytes`: an empty log is one byte, and Python shares each such object.
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    assert not failed, log.decode()
    text = bytearray(nvrtc.nvrtcGetPTXSize(program)[1])
    nvrtc.nvrtcGetPTX(program, text)
    return bytes(text).rstrip(b"\0")


@functools.cache
def card_bench():
    """A bench on the real card, for a test that is marked `gpu`."""
    from warpgrade.device.cuda.backend import CudaBackend

    return Bench(CudaBackend())


def marked_lines(source):
    return {number for number, line in enumerate(source.splitlines(), 1) if "// here" in line}


@dataclass(frozen=True)
class Buffer:
    address: int
    dtype: np.dtype
    shape: tuple


class Bench:
    def __init__(self, backend=None, **settings):
        self.backend = backend or VirtualBackend()
        self.backend.configure(Configure(**settings))
        self.execute = self.backend.execute
        self.findings = self.backend.take_findings

    def empty(self, shape, dtype=np.int32):
        like = np.empty(shape, dtype)
        return Buffer(self.execute(cmd.Allocate(like.nbytes)), like.dtype, like.shape)

    def put(self, array):
        buffer = self.empty(array.shape, array.dtype)
        self.execute(cmd.Upload(buffer.address, array.tobytes()))
        return buffer

    def zeros(self, shape, dtype=np.int32):
        return self.put(np.zeros(shape, dtype))

    def get(self, buffer):
        size = int(np.prod(buffer.shape)) * buffer.dtype.itemsize
        data = self.execute(cmd.Download(buffer.address, size))
        return np.frombuffer(data, buffer.dtype).reshape(buffer.shape)

    def load(self, source):
        if isinstance(source, str):
            source = source.encode() if source.startswith(".version") else compiled(source)
        return self.execute(cmd.LoadModule(source, student_files={"/kernel.cu": "kernel.cu"}))

    def launch(self, source, grid, block, *arguments, **options):
        """Run the only kernel of `source`, and return what it printed."""
        module = source if isinstance(source, cmd.Module) else self.load(source)
        ((kernel, layout),) = module.kernels.items()
        packed = b""
        for argument, parameter in zip(arguments, layout, strict=True):
            value = argument.address if isinstance(argument, Buffer) else argument
            packed = packed.ljust(parameter.offset, b"\0")
            packed += value.to_bytes(parameter.size, "little", signed=True)
        return self.start(module, kernel, grid, block, packed, **options)

    def start(self, module, kernel, grid, block, packed, **options):
        grid, block = ((*np.atleast_1d(sides).tolist(), 1, 1)[:3] for sides in (grid, block))
        options.setdefault("origin", HOST_LINE)
        return self.execute(cmd.Launch(module.handle, kernel, grid, block, packed, **options))
