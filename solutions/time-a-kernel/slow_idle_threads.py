"""The grid is large, but one thread of each block does all its work.

Expected: slow
"""

from numba import cuda, float32

SIDE = 16
REPEATS = 3


@cuda.jit
def matmul(a, b, out):
    left, top = cuda.grid(2)
    if cuda.threadIdx.x == 0 and cuda.threadIdx.y == 0:
        for row in range(top, min(top + SIDE, out.shape[0])):
            for col in range(left, min(left + SIDE, out.shape[1])):
                total = float32(0)
                for i in range(a.shape[1]):
                    total += a[row, i] * b[i, col]
                out[row, col] = total


def solve(a, b, out):
    (m, k), n = a.shape, b.shape[1]
    launch = matmul[((n + SIDE - 1) // SIDE, (m + SIDE - 1) // SIDE), (SIDE, SIDE)]
    launch(a, b, out)

    start, stop = cuda.event(), cuda.event()
    start.record()
    for _ in range(REPEATS):
        launch(a, b, out)
    stop.record()
    stop.synchronize()

    seconds = start.elapsed_time(stop) / 1000 / REPEATS
    return 2 * m * n * k / seconds / 1e12
