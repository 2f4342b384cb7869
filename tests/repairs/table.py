"""A row of the table of repairs, and the programs that rows are written into."""

import re
import textwrap
from dataclasses import dataclass

_CHANGE = re.compile(r"«(.*?)→(.*?)»", re.DOTALL)


@dataclass(frozen=True)
class Repair:
    """A message, and a program that gets it. `«faulty→repaired»` marks the repair."""

    kind: str
    says: str
    program: str
    severity: str = "error"
    exercise: str = ""
    """For a rule, the exercise that grades the program."""
    counted: bool = False
    """For advice on speed, which needs counters."""

    def source(self, *, repaired):
        assert _CHANGE.search(self.program), "the row changes nothing"
        return _CHANGE.sub(r"\2" if repaired else r"\1", self.program)


def indented(lines):
    return textwrap.indent(textwrap.dedent(lines).strip("\n"), "    ")


def numba(body="pass", host="k[1, 32](a, m, c, 32)", top="", decorator="@cuda.jit"):
    """`a` has 32 floats, `m` 8 by 8, and `c` 32 ints. All are zero."""
    return f"""import math
import numpy as np
from numba import cuda, float32
{textwrap.dedent(top)}
def zeros(shape, dtype=np.float32):
    return cuda.to_device(np.zeros(shape, dtype))
{decorator}
def k(a, m, c, n):
    t = cuda.threadIdx.x
{indented(body)}
def solve():
    a, m, c = zeros(32), zeros((8, 8)), zeros(32, np.int32)
{indented(host)}
"""


def kernel(body, top="", bounds="", name="k"):
    return f"""{top}
__global__ void {bounds} {name}(float* a, float* out, int n) {{
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
{indented(body)}
}}
"""


def cupy(body="", host="k((1,), (32,), (a, out, n))", top="", bounds="", options=""):
    """`a` and `out` have 32 floats, which are zero, and `n` is 32."""
    source = kernel(body, top, bounds).replace("__global__", 'extern "C" __global__')
    return f"""import cupy as cp
import cupyx
import numpy as np
k = cp.RawKernel(r'''{source}''', "k", options=("-std=c++17",){options})
def solve():
    a, out, n = cp.zeros(32, cp.float32), cp.zeros(32, cp.float32), np.int32(32)
{indented(host)}
"""


def cuda(host="k<<<1, 32>>>(a, out, n);", body="out[t] = a[t];", top="", bounds=""):
    """As `cupy`, and `h` is 32 floats on the host."""
    return f"""{kernel(body, top, bounds)}
void solve() {{
    int n = 32;
    float *a, *out, h[32] = {{}};
    cudaMalloc(&a, n * sizeof(float));
    cudaMalloc(&out, n * sizeof(float));
    cudaMemset(a, 0, n * sizeof(float));
    cudaMemset(out, 0, n * sizeof(float));
{indented(host)}
    cudaDeviceSynchronize();
}}
"""


MANY_REGISTERS = """
    float v[80];
    #pragma unroll
    for (int j = 0; j < 80; ++j) v[j] = ((volatile float*)a)[j % 32];
    #pragma unroll
    for (int j = 0; j < 80; ++j) if (n == 0) ((volatile float*)out)[j] = v[j] * v[79 - j];
"""
