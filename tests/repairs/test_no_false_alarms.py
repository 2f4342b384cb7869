"""Correct programs that resemble those of the table of repairs get no finding."""

import pytest

from tests.repairs.in_cupy import COOPERATIVE, GRID_SYNC, GROUPS
from tests.repairs.in_numba import GRID_SYNC as NUMBA_GRID_SYNC
from tests.repairs.in_numba import PINNED, TWO_BLOCKS
from tests.repairs.running import load_and_call
from tests.repairs.table import MANY_REGISTERS, cuda, cupy, numba
from tests.runner.conftest import started_runner

BY_ROW = "x, y = cuda.grid(2)\nm[y, x] = 1"
ROUNDS = f"""
    if (i >= 50) return;
    for (int j = 0; j < 3; j++) {{
        a[i] = j;
        {GRID_SYNC}
        out[i] = a[49 - i];
        {GRID_SYNC}
    }}
    out[i] += a[0];
"""
WIDE = "k((2,), (32,), (cp.zeros(64, cp.float32), cp.zeros(64, cp.float32), n))"

IN_NUMBA = {
    "the last threads return before the grid's barrier": numba(
        f"i = cuda.grid(1)\nif i >= 50:\n    a[i] = c[i]\n    return\n"
        f"a[i] = 1\n{NUMBA_GRID_SYNC}\nc[i] = a[63 - i]",
        TWO_BLOCKS,
    ),
    "every block skips the grid's barrier": numba(f"if n == 0: {NUMBA_GRID_SYNC}", TWO_BLOCKS),
    "blocks meet at two lines": numba(
        f"if cuda.blockIdx.x:\n    a[t] = 1\n    {NUMBA_GRID_SYNC}\n"
        f"else:\n    {NUMBA_GRID_SYNC}\n    c[t] = a[t]",
        TWO_BLOCKS,
    ),
    "one row, said so": numba(BY_ROW, "k[(2, 1), (4, 1)](a, m, c, 32)"),
    "one block of two sides": numba(BY_ROW, "k[1, (8, 8)](a, m, c, 32)"),
    "a flat launch that loops over y": numba(
        "x, y = cuda.grid(2)\nfor row in range(y, 8, cuda.gridsize(2)[1]):\n    m[row, x] = 1",
        "k[2, 4](a, m, c, 32)",
    ),
    "a wait after the array is unpinned": numba(
        host="h, s = np.zeros(32, np.float32), cuda.stream()\nwith cuda.pinned(h):\n"
        "    a.copy_to_host(h, s)\ns.synchronize()\nreturn h"
    ),
    "a wait through an event": numba(
        host=PINNED
        + "a.copy_to_host(h, s)\ne = cuda.event()\ne.record(s)\ne.synchronize()\nreturn h"
    ),
    "a wait through a blocking copy": numba(
        host=PINNED + "a.copy_to_host(h, s)\nc.copy_to_host()\nreturn h"
    ),
}
IN_CUPY = {
    "rounds of the grid's barrier": cupy(ROUNDS, WIDE, GROUPS, options=COOPERATIVE),
    "the grid's barrier only if it is valid": cupy(
        f"if (cooperative_groups::this_grid().is_valid()) {GRID_SYNC}", WIDE, GROUPS
    ),
    "a thread's rank in its block": cupy(
        "out[cooperative_groups::this_thread_block().thread_rank()] = 1;", top=GROUPS
    ),
    "a slice of whole rows": cupy(
        "out[t] = a[t];", "k((1,), (16,), (a.reshape(4, 8)[2:], out, n))"
    ),
    "many registers in a block that has room": cupy(MANY_REGISTERS, "k((1,), (640,), (a, out, n))"),
}
IN_CUDA = {
    "rounds of the grid's barrier": cuda(
        "cudaMalloc(&a, 256);\ncudaMalloc(&out, 256);\nvoid* arguments[] = {&a, &out, &n};\n"
        "cudaLaunchCooperativeKernel((void*)k, 2, 32, arguments);",
        ROUNDS,
        GROUPS,
    ),
    "one row, declared first in its function": cuda(
        "start(a, out, n);",
        "out[blockIdx.y * 32 + i] = 1;",
        top="__global__ void k(float*, float*, int);\nvoid start(float* a, float* out, int n) {\n"
        "dim3 blocks(2, n / 32);\nk<<<blocks, 16>>>(a, out, n);\n}",
    ),
    "one row, in variables of two sides": cuda(
        "dim3 block(16, 1);\nauto grid = dim3(2, n / 32);\nk<<<grid, block>>>(a, out, n);",
        "out[blockIdx.y * 32 + i] = 1;",
    ),
}


@pytest.fixture(scope="module")
def runner():
    with started_runner() as started:
        yield started


@pytest.mark.parametrize(
    "source",
    [
        *(pytest.param(source, id=name) for name, source in IN_NUMBA.items()),
        *(pytest.param(it, id=name, marks=pytest.mark.slow) for name, it in IN_CUPY.items()),
    ],
)
def test_in_python(runner, source):
    assert load_and_call(runner, source, ".py") == []


@pytest.mark.slow
@pytest.mark.parametrize("source", IN_CUDA.values(), ids=IN_CUDA)
def test_in_a_cu_file(source, cuda_toolchain):
    with started_runner("cuda") as runner:
        assert load_and_call(runner, source, ".cu") == []
