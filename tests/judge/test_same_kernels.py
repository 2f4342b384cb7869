"""A card times only kernels that the virtual GPU checked, so two runners must build them alike."""

import pytest

import warpgrade

pytestmark = pytest.mark.slow

STEPS = range(6)
DEVICE_FUNCTIONS = f"""
from numba import cuda
{"".join(f"@cuda.jit(device=True){chr(10)}def step{n}(x): return x{chr(10)}" for n in STEPS)}
@cuda.jit
def add(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = {"".join(f"step{n}(" for n in STEPS)}a[i] + b[i]{")" * len(STEPS)}

def solve(a, b, out):
    add[(out.size + 255) // 256, 256](a, b, out)
"""
# An assertion holds its file's path, and a private name a hash of the file's name.
PRIVATE_NAMES = """
#include <assert.h>
namespace {
__device__ __noinline__ float sum(float x, float y) { return x + y; }
static __device__ int first(int block) { return block * 256; }
template <int N> __global__ void add(const float* a, const float* b, float* out, int n) {
    int i = first(blockIdx.x) + threadIdx.x;
    assert(n > N);
    if (i < n) out[i] = sum(a[i], b[i]);
}
}
"""
RAW_KERNEL = f"""
import os
import cupy, numpy
here = os.path.dirname(os.path.abspath(__file__))
source = r'''{PRIVATE_NAMES}'''
module = cupy.RawModule(code=source, options=(f"-I{{here}}",), name_expressions=["add<0>"])

def solve(a, b, out):
    module.get_function("add<0>")((a.size // 256 + 1,), (256,), (a, b, out, numpy.int32(a.size)))
"""
CU_FILE = f"""{PRIVATE_NAMES}
void solve(const float* a, const float* b, float* out, int n) {{
    add<0><<<n / 256 + 1, 256>>>(a, b, out, n);
}}
"""
SOURCES = {"functions.py": DEVICE_FUNCTIONS, "raw.py": RAW_KERNEL, "mine.cu": CU_FILE}


@pytest.mark.parametrize("name", SOURCES)
def test_an_honest_kernel_is_timed(name, make_exercise, forward_card, cuda_toolchain, tmp_path):
    forward_card(compute_capability=(9, 0))
    (tmp_path / name).write_text(SOURCES[name])
    result = warpgrade.grade(make_exercise(), tmp_path / name, device="cuda", sandbox="local")
    assert result.correct, result.findings
    assert result.speed.basis == "measured"
