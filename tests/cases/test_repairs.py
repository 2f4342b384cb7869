"""Repairs that are worded for one language, applied to whole programs. `«old|new»` marks each."""

import json
import re
import subprocess
import sys

import pytest

import warpgrade
from tests.device.virtual.test_race_repairs import CHANGE

NUMBA = """
import numpy as np
from numba import cuda

@cuda.jit
def locked(a, b):
    while cuda.atomic.cas(b, 0, 0, 1) != 0:
        pass
    «pass|cuda.threadfence()»
    a[0] += 1
    «pass|cuda.threadfence()»
    cuda.atomic.exch(b, 0, 0)

@cuda.jit
def aliased(a, b):
    «first = cuda.shared.array(0, np.int32)|whole = cuda.shared.array(0, np.int32)»
    «second = cuda.shared.array(0, np.int32)|first, second = whole[:32], whole[32:]»
    t = cuda.threadIdx.x
    first[t] = t
    second[31 - t] = -t
    cuda.syncthreads()
    a[t] = first[t] - second[t]

@cuda.jit
def uncalled(a, b):
    s = cuda.shared.array(32, np.int32)
    t = cuda.threadIdx.x
    s[t] = t
    cuda.syncthreads«|()»  # so that s is whole
    a[t] = s[31 - t]

@cuda.jit
def one_warp(a, b):
    s = cuda.shared.array(32, np.int32)
    t = cuda.threadIdx.x
    s[t] = t
    «pass|cuda.syncwarp()»
    a[t] = s[31 - t]

for kernel in locked, aliased, uncalled, one_warp:
    a, b = (cuda.to_device(np.zeros(32, np.int32)) for _ in range(2))
    kernel[2 if kernel is locked else 1, 32, 0, 256](a, b)
"""
NUMBA_SAYS = {
    "locked": r"cuda.threadfence\(\) after line 7 takes the lock, and again before line 12",
    "aliased": r"first = whole\[:n\] and second = whole\[n:\]",
    "uncalled": r"cuda.syncthreads on line 29 is not called",
    "one_warp": r"Add cuda.syncwarp\(\) or",
}

CUDA = """
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void variable(float* a) {
    float sum«| = 0»;
    for (int k = 0; k < 4; k++) sum += a[k];
    a[4] = sum;
}
__global__ void array(float* a) {
    float bins[4]«| = {}»;
    for (int k = 0; k < 4; k++) bins[(int)a[k]] += 1;
    a[4] = bins[0];
}
__global__ void tile(float* a) {
    fragment<accumulator, 16, 16, 16, float> c;
    «|fill_fragment(c, 0);»
    for (int k = 0; k < c.num_elements; k++) c.x[k] += 1;
    store_matrix_sync(a, c, 16, mem_row_major);
}
__global__ void counted(float* a) { a[0] = a[255] + 1; }
__global__ void locked(float* a) {
    while (atomicCAS((int*)a, 0, 1)) {}
    «|__threadfence();»
    a[1] += 1;
    __threadfence(); atomicExch((int*)a, 0);
}

float host[256];
float* zeros() { float* a; cudaMalloc(&a, 1024); cudaMemset(a, 0, 1024); return a; }
void fetch(float* a) { cudaMemcpy(host, a, 1024, cudaMemcpyDeviceToHost); }

int main() {
    float* a;
    variable<<<1, 1>>>(a = zeros()); fetch(a);
    array<<<1, 1>>>(a = zeros()); fetch(a);
    tile<<<1, 32>>>(a = zeros()); fetch(a);
    locked<<<2, 1>>>(a = zeros()); fetch(a);
    cudaMalloc(&a, 1024);
    size_t count = 256 + (a == nullptr);
    cudaMemset(a, 0, count«| * sizeof(float)»);
    counted<<<1, 1>>>(a); fetch(a);
}
"""
CUDA_SAYS = {
    "variable": "give it a value where it is declared",
    "array": "declare it with = {}",
    "tile": "Call fill_fragment",
    "locked": r"Put __threadfence\(\) after line 23",
    "counted": r"multiply the count by sizeof\(type\)",
}

TWO_DEVICES = """
import numpy as np
from numba import cuda

@cuda.jit
def fill(a):
    a[0] = 1

with cuda.gpus[{array}]:
    a = cuda.to_device(np.zeros(1))
with cuda.gpus[{stream}]:
    stream = cuda.stream()
with cuda.gpus[1]:
    fill[1, 1, stream](a)
    cuda.synchronize()
"""


def findings_of(path, source, *options):
    path.write_text(source)
    report = path.with_name("report.json")
    command = [sys.executable, "-m", "warpgrade", "run", *options, "--report", report, path]
    subprocess.run(command, capture_output=True, timeout=300, cwd=path.parent)
    return json.loads(report.read_text())["findings"]


def assert_repairs_work(path, source, says, *options):
    found = findings_of(path, CHANGE.sub(r"\1", source), *options)
    assert [finding["kernel"] for finding in found] == list(says)
    for finding in found:
        assert re.search(says[finding["kernel"]], finding["message"]), finding
    assert findings_of(path, CHANGE.sub(r"\2", source), *options) == []


@pytest.mark.slow
def test_in_numba(tmp_path):
    assert_repairs_work(tmp_path / "mine.py", NUMBA, NUMBA_SAYS)


@pytest.mark.slow
def test_in_cuda_cpp(tmp_path, cuda_toolchain):
    assert_repairs_work(tmp_path / "mine.cu", CUDA, CUDA_SAYS)


@pytest.mark.slow
@pytest.mark.parametrize(
    "array, stream, says",
    [("«0|1»", 1, "Make the array while device 1 is current"), (1, "«0|1»", "one for each device")],
)
def test_on_two_devices(tmp_path, array, stream, says):
    source = TWO_DEVICES.format(array=array, stream=stream)
    assert_repairs_work(tmp_path / "mine.py", source, {"fill": says}, "--gpus", "2")


@pytest.mark.slow
def test_a_grading_names_two_unrelated_faults(tmp_path):
    (path := tmp_path / "mine.py").write_text("""
from numba import cuda, float32

@cuda.jit
def add(a, b, out):
    s = cuda.shared.array(64, float32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    s[63 - t] = a[i] if i < a.size else 0
    if i < a.size:
        out[i] += s[63 - t] + b[i] + s[t]

def solve(a, b, out):
    add[(a.size + 63) // 64, 64](a, b, out)
""")
    result = warpgrade.grade("vector-add", path, device="virtual", seed=1)
    errors = [finding.kind for finding in result.findings if finding.severity == "error"]
    assert errors == ["race", "uninitialized"]
