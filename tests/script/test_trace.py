"""`warpgrade run --trace`."""

import subprocess
import sys

import pytest

from warpgrade.errors import UsageError
from warpgrade.protocol.tracing import Thread
from warpgrade.script.trace import parse_thread

slow = pytest.mark.slow

NUMBA = """\
import numpy as np
from numba import cuda, float32
@cuda.jit
def flip(a, out, count):
    tile = cuda.shared.array((4, 4), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    tile[ty, tx] = a[y, x]
    cuda.syncthreads()
    if tx == 0:
        out[y, x] = -1
    out[y, x] = tile[tx, ty] / 2
    cuda.atomic.add(count, 0, 3)
a = cuda.to_device(np.arange(64, dtype=np.float32).reshape(8, 8))
out, count = cuda.device_array_like(a), cuda.to_device(np.zeros(3, np.int32))
flip[(2, 2), (4, 4)](a, out, count)
print(out.copy_to_host().sum())
"""
KERNEL = """\
extern "C" __global__ void pairs(const float* x, double* out, int* count) {
    __shared__ float tile[2][32];
    int t = threadIdx.x;
    tile[1][t] = x[blockIdx.x * 32 + t];
    __syncthreads();
    float next = __shfl_down_sync(~0u, tile[1][31 - t], 1);
    out[blockIdx.x * 32 + t] = next * 0.5;
    atomicMax(count, -t);
}
"""
CPP_PROGRAMS = {
    "mine.py": f'SOURCE = r"""{KERNEL}"""\n'
    "import cupy as cp\n"
    "arrays = cp.arange(128, dtype=cp.float32), cp.zeros(128), cp.zeros(1, cp.int32)\n"
    'cp.RawKernel(SOURCE, "pairs")((4,), (32,), arrays)\n',
    "mine.cu": KERNEL
    + """int main() {
    float* x; double* out; int* count;
    cudaMallocManaged(&x, 512); cudaMallocManaged(&out, 1024); cudaMallocManaged(&count, 4);
    for (int i = 0; i < 128; i++) x[i] = i;
    *count = 0;
    pairs<<<4, 32>>>(x, out, count);
    cudaDeviceSynchronize();
}
""",
}
LOOP = """\
import numpy as np
from numba import cuda
@cuda.jit
def count(out, turns):
    for turn in range(turns):
        out[0] = turn
        cuda.syncwarp(1)
out = cuda.device_array(1, np.int64)
"""


@pytest.fixture
def trace(tmp_path):
    def run(source, thread, *options, name="mine.py"):
        (tmp_path / name).write_text(source)
        command = [sys.executable, "-m", "warpgrade", "run", "--trace", thread, *options, name]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        rows = [line.partition("|") for line in ran.stderr.split("\n") if "|" in line]
        return ran, [int(number) if number.strip() else text.strip() for number, _, text in rows]

    return run


@pytest.mark.parametrize(
    ("text", "block", "index"),
    [
        ("3:17", (3, 0, 0), (17, 0, 0)),
        ("1,2:3,4", (1, 2, 0), (3, 4, 0)),
        ("(1, 2, 3):(4, 5, 6)", (1, 2, 3), (4, 5, 6)),
    ],
)
def test_the_forms_of_a_thread(text, block, index):
    assert parse_thread(text) == Thread(block, index)


@pytest.mark.parametrize("text", ["", "3", "3:", "-1:0", "a:b", "1:2:3", "1,2,3,4:0", "\u0663:1"])
def test_any_other_form_is_refused(text):
    with pytest.raises(UsageError, match="BLOCK:THREAD"):
        parse_thread(text)


def test_a_numba_threads_lines_and_values(trace):
    ran, rows = trace(NUMBA, "1,0:2,3")
    assert (ran.returncode, ran.stdout) == (0, "1008.0\n")
    assert "thread (2, 3) of block (1, 0)  in flip, launched at mine.py:16" in ran.stderr
    assert rows[rows.index(8) :] == [
        8, "load a[3, 6] = 30.0", "store tile[3, 2] = 30.0",
        9, "barrier across the block",
        10,
        12, "load tile[2, 3] = 23.0", "store out[3, 6] = 11.5",
        13, "atomic add(3) on count[0], which held 90",
    ]  # fmt: skip


@slow
@pytest.mark.parametrize("name", CPP_PROGRAMS)
def test_a_cpp_threads_lines_and_values(trace, name, request):
    if name.endswith(".cu"):
        request.getfixturevalue("cuda_toolchain")
    ran, rows = trace(CPP_PROGRAMS[name], "3:17", name=name)
    assert ran.returncode == 0
    assert ran.stderr.count("trace  thread") == 1, "CuPy's own kernels are left out"
    assert rows[rows.index(4) :] == [
        4, "load x[113] = 113.0", "store tile[1][17] = 113.0",
        5, "barrier across the block",
        6, "load tile[1][14] = 110.0", "shuffle gives 110.0, and gets 109.0 from lane 18",
        7, "store out[113] = 54.5",
        8, "atomic max(-17) on count[0], which held 0",
    ]  # fmt: skip


@slow
def test_a_thread_that_no_launch_has(trace):
    ran, rows = trace(NUMBA, "2:0")
    assert (ran.returncode, rows) == (2, [])
    assert "no launch has thread 0 of block 2" in ran.stderr
    assert "the last is 1,1:3,3 in flip" in ran.stderr


@slow
def test_a_fault_is_both_traced_and_reported(trace):
    ran, rows = trace(NUMBA.replace("= a[y, x]", "= a[y + 1, x]"), "1,1:3,3")
    assert ran.returncode == 1
    assert "load a[8, 7], which is out of bounds" in rows
    assert "out-of-bounds  mine.py:8" in ran.stderr


@slow
def test_the_order_and_the_profile_do_not_disturb_it(trace):
    for options in (["--seed", "5"], ["--profile"]):
        ran, rows = trace(NUMBA, "1,0:2,3", *options)
        assert ran.returncode == 0
        assert rows.count("store out[3, 6] = 11.5") == 1


@slow
def test_a_long_thread_shows_its_start_and_its_end(trace):
    _, rows = trace(LOOP + "count[1, 1](out, 200_000)", "0:0")
    gap = rows.index("... steps left out ...")
    assert "store out[0] = 0" in rows[:gap]
    assert "store out[0] = 199999" in rows[gap:]
    assert len(rows) < 2100


@slow
def test_many_launches_end_the_trace_but_not_the_program(trace):
    ran, _ = trace(LOOP + "for _ in range(300): count[1, 1](out, 10)", "0:0")
    assert 10 < ran.stderr.count("trace  thread") < 300
    assert "The trace is long" in ran.stderr
    assert "no errors in 300 launches" in ran.stderr


@slow
def test_source_text_cannot_act_on_the_terminal(trace):
    ran, _ = trace(NUMBA.replace("cuda.syncthreads()", "cuda.syncthreads() # \x1b[2J [b]"), "0:0")
    assert "# \\x1b[2J [b]" in ran.stderr
