"""Each thread searches and merges in global memory.

Expected: slow
"""

from numba import cuda

THREADS = 128
EACH = 7
TILE = THREADS * EACH


@cuda.jit(device=True)
def co_rank(a, b, k):
    low, high = max(0, k - b.size), min(k, a.size)
    while low < high:
        i = (low + high) >> 1
        if a[i] <= b[k - i - 1]:
            low = i + 1
        else:
            high = i
    return low


@cuda.jit(device=True)
def merge_piece(a, b, first, out):
    i = co_rank(a, b, first)
    j = first - i
    for k in range(first, min(first + EACH, out.size)):
        if j == b.size or (i < a.size and a[i] <= b[j]):
            out[k] = a[i]
            i += 1
        else:
            out[k] = b[j]
            j += 1


@cuda.jit
def merge(a, b, out):
    merge_piece(a, b, min(cuda.grid(1) * EACH, out.size), out)


def solve(a, b, out):
    merge[(out.size + TILE - 1) // TILE, THREADS](a, b, out)
