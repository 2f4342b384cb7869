"""No tree: thread 0 adds up all the block's totals, while the rest wait.

Expected: slow
"""

from numba import cuda, float32

THREADS = 256
MAX_BLOCKS = 128


@cuda.jit
def reduce_sum(x, out):
    sums = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x

    total = float32(0)
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        total += x[i]
    sums[t] = total
    cuda.syncthreads()

    if t == 0:
        for other in range(1, THREADS):
            total += sums[other]
        cuda.atomic.add(out, 0, total)


def solve(x, out):
    blocks = min((x.size + THREADS - 1) // THREADS, MAX_BLOCKS)
    reduce_sum[blocks, THREADS](x, out)
