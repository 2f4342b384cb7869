"""Co-ranks cut the lists into tiles, and then cut each tile among its threads."""

from numba import cuda, int32

THREADS = 128
EACH = 7  # Odd, so that the lanes of a warp write to different banks.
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
    ends = cuda.shared.array(2, int32)
    tile = cuda.shared.array(TILE, int32)
    merged = cuda.shared.array(TILE, int32)
    t, first = cuda.threadIdx.x, cuda.blockIdx.x * TILE
    count = min(TILE, out.size - first)
    if t < 2:
        ends[t] = co_rank(a, b, first + t * count)
    cuda.syncthreads()

    a_first, split = ends[0], ends[1] - ends[0]
    for k in range(t, count, THREADS):
        tile[k] = a[a_first + k] if k < split else b[first - a_first + k - split]
    cuda.syncthreads()

    merge_piece(tile[:split], tile[split:count], min(t * EACH, count), merged[:count])
    cuda.syncthreads()

    for k in range(t, count, THREADS):
        out[first + k] = merged[k]


def solve(a, b, out):
    merge[(out.size + TILE - 1) // TILE, THREADS](a, b, out)
