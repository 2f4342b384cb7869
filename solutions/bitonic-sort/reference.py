"""A block for each row, and a thread for each pair of places in a stage."""

import math

from numba import cuda, float32, uint32

LONGEST = 1024
THREADS = 256


@cuda.jit
def sort_rows(x, size, out):
    row = cuda.shared.array(LONGEST, float32)
    r, t, n = cuda.blockIdx.x, cuda.threadIdx.x, x.shape[1]
    for i in range(t, size, THREADS):
        row[i] = x[r, i] if i < n else float32(math.inf)
    cuda.syncthreads()

    length = 2
    while length <= size:
        distance = length // 2
        while distance > 0:
            for pair in range(t, size // 2, THREADS):
                low = uint32(2 * pair - (pair & (distance - 1)))
                high = uint32(low + distance)
                first, second = row[low], row[high]
                if (first > second) == (low & length == 0):
                    row[low], row[high] = second, first
            cuda.syncthreads()
            distance //= 2
        length *= 2

    for i in range(t, n, THREADS):
        out[r, i] = row[i]


def solve(x, out):
    rows, n = x.shape
    sort_rows[rows, THREADS](x, 1 << (n - 1).bit_length(), out)
