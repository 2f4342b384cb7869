"""A dense layer's gradients, from tiled matmuls that turn a tile as they load it.

Expected: full-marks
"""

from numba import cuda, float32

TILE = 16
PADDED = TILE + 1


@cuda.jit(device=True)
def load(tile, a, row, col, turned):
    """Fill tile from (row, col) onwards of a, or of its transpose."""
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    if turned:
        inside = col + y < a.shape[0] and row + x < a.shape[1]
        tile[x, y] = a[col + y, row + x] if inside else float32(0)
    else:
        inside = row + y < a.shape[0] and col + x < a.shape[1]
        tile[y, x] = a[row + y, col + x] if inside else float32(0)


@cuda.jit
def matmul(a, turn_a, b, turn_b, out):
    left = cuda.shared.array((TILE, PADDED), float32)
    right = cuda.shared.array((TILE, PADDED), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    row, col = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE
    total = float32(0)
    for start in range(0, a.shape[0] if turn_a else a.shape[1], TILE):
        load(left, a, row, start, turn_a)
        load(right, b, start, col, turn_b)
        cuda.syncthreads()
        for i in range(TILE):
            total += left[y, i] * right[i, x]
        cuda.syncthreads()
    if row + y < out.shape[0] and col + x < out.shape[1]:
        out[row + y, col + x] = total


@cuda.jit
def sum_rows(dy, db):
    col = cuda.grid(1)
    if col < db.size:
        total = float32(0)
        for row in range(dy.shape[0]):
            total += dy[row, col]
        db[col] = total


def tiles(a):
    return (a.shape[1] + TILE - 1) // TILE, (a.shape[0] + TILE - 1) // TILE


def solve(x, w, dy, dx, dw, db):
    matmul[tiles(dx), (TILE, TILE)](dy, False, w, True, dx)
    matmul[tiles(dw), (TILE, TILE)](x, True, dy, False, dw)
    sum_rows[(db.size + 31) // 32, 32](dy, db)
