"""The tree is made of shuffles, with one atomic for each warp and no shared memory.

Expected: full-marks
"""

from numba import cuda, float32


@cuda.jit
def reduce_sum(x, out):
    total = float32(0)
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        total += x[i]
    for offset in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, offset)
    if cuda.laneid == 0:
        cuda.atomic.add(out, 0, total)


def solve(x, out):
    reduce_sum[min((x.size + 255) // 256, 256), 256](x, out)
