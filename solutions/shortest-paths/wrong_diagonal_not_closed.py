"""Skips the first phase, so no path has two stops of one round.

Expected: wrong-answer
"""

from numba import cuda, int32, uint32

TILE = 16
FAR = 1_000_000_000


@cuda.jit(device=True)
def load(dist, row, col):
    return dist[row, col] if row < len(dist) and col < len(dist) else int32(FAR)


@cuda.jit
def close_diagonal(dist, k):
    tile = cuda.shared.array((TILE, TILE), int32)
    x, y = uint32(cuda.threadIdx.x), uint32(cuda.threadIdx.y)
    row, col = k * TILE + y, k * TILE + x
    tile[y, x] = load(dist, row, col)
    for stop in range(TILE):
        cuda.syncthreads()
        through = int32(tile[y, stop] + tile[stop, x])
        if through < tile[y, x]:  # Never true in the stop's own row or column, which others read.
            tile[y, x] = through
    if row < len(dist) and col < len(dist):
        dist[row, col] = tile[y, x]


@cuda.jit
def relax(dist, k, is_cross):
    left, right = cuda.shared.array((TILE, TILE), int32), cuda.shared.array((TILE, TILE), int32)
    x, y = uint32(cuda.threadIdx.x), uint32(cuda.threadIdx.y)
    j, i = cuda.blockIdx.x, cuda.blockIdx.y
    if is_cross:
        i, j = (k, j) if i == 0 else (j, k)
    if (i == k) + (j == k) != is_cross:
        return
    row, col = i * TILE + y, j * TILE + x
    left[y, x], right[y, x] = load(dist, row, k * TILE + x), load(dist, k * TILE + y, col)
    cuda.syncthreads()
    if row < len(dist) and col < len(dist):
        best = dist[row, col]
        for stop in range(TILE):
            best = min(best, int32(left[y, stop] + right[stop, x]))
        dist[row, col] = best


def solve(dist):
    tiles = (len(dist) + TILE - 1) // TILE
    for k in range(tiles):
        relax[(tiles, 2), (TILE, TILE)](dist, k, 1)
        relax[(tiles, tiles), (TILE, TILE)](dist, k, 0)
