"""Each thread adds up its share, and then all of them queue at one address.

Expected: slow
"""

from numba import cuda, float32


@cuda.jit
def reduce_sum(x, out):
    total = float32(0)
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        total += x[i]
    cuda.atomic.add(out, 0, total)


def solve(x, out):
    reduce_sum[32, 256](x, out)
