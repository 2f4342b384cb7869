"""The count is a vote, but the lanes add to the sum by atomics, not shuffles.

Expected: slow
"""

from numba import cuda, float32

WARP = 32
ALL_LANES = 0xFFFFFFFF
THREADS = 256


@cuda.jit
def reduce_groups(x, sums, positives):
    i = cuda.grid(1)
    value = x[i] if i < x.size else float32(0)

    count = cuda.popc(cuda.ballot_sync(ALL_LANES, value > float32(0)))

    if i % WARP == 0 and i < x.size:
        sums[i // WARP] = 0
        positives[i // WARP] = count
    cuda.syncthreads()
    if i < x.size:
        cuda.atomic.add(sums, i // WARP, value)


def solve(x, sums, positives):
    reduce_groups[(x.size + THREADS - 1) // THREADS, THREADS](x, sums, positives)
