"""Kernels for the back end's tests, compiled by NVRTC, and their launches."""

import functools
import struct
import subprocess
import sys

from warpgrade.findings import Place
from warpgrade.protocol import commands as cmd

HERE = Place("mine.py", 12)

SOURCE = r"""
__device__ int calls = 5;
__constant__ float gain[1];
extern "C" {
__global__ void scale(float* out, const float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[i] * gain[0];
}
__global__ void count(int* out) { *out = ++calls; }
__global__ void store(int* out) { *out = 1; }
__global__ void say(long long n) { printf("n is %lld\n", n); }
__global__ void give_up() { __trap(); }
__global__ void wears_out() {}
__global__ void last_word(int* out, int words) {
    extern __shared__ int room[];
    ((volatile int*) room)[words - 1] = 7;
    *out = ((volatile int*) room)[words - 1];
}
}
"""

_COMPILE = """
import sys
from cuda.bindings import nvrtc
_, program = nvrtc.nvrtcCreateProgram(sys.stdin.buffer.read(), b"kernels.cu", 0, [], [])
assert not nvrtc.nvrtcCompileProgram(program, 1, [b"-arch=compute_" + sys.argv[1].encode()])[0]
text = bytearray(nvrtc.nvrtcGetPTXSize(program)[1])
nvrtc.nvrtcGetPTX(program, text)
sys.stdout.buffer.write(text.rstrip(b"\\0"))
"""


@functools.cache
def ptx_of(source=SOURCE, target=75):
    # In a process of its own, since other tests must be the first to import CUDA's bindings.
    command = [sys.executable, "-c", _COMPILE, str(target)]
    return subprocess.check_output(command, input=source.encode())


def launch(module, kernel, layout="", *values, grid=1, block=1, **more):
    parameters = struct.pack(f"<{layout}", *values)
    shape = (grid, 1, 1), (block, 1, 1)
    return cmd.Launch(module.handle, kernel, *shape, parameters, origin=HERE, **more)
