"""Takes the mean over the batch, where the gradient is the sum.

Expected: wrong-answer
"""

from numba import cuda, float32, uint32

TILE = 16
PADDED = TILE + 1


@cuda.jit(device=True)
def load(tile, a, top, left, is_turned):
    x, y = uint32(cuda.threadIdx.x), uint32(cuda.threadIdx.y)
    row, col = (left + y, top + x) if is_turned else (top + y, left + x)
    value = a[row, col] if row < a.shape[0] and col < a.shape[1] else float32(0)
    if is_turned:
        tile[x, y] = value
    else:
        tile[y, x] = value


@cuda.jit
def product(a, b, out, db, turns_a):
    """a.T @ b, or else a @ b.T."""
    a_tile = cuda.shared.array((TILE, PADDED), float32)
    b_tile = cuda.shared.array((TILE, PADDED), float32)
    x, y = uint32(cuda.threadIdx.x), uint32(cuda.threadIdx.y)
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE
    total = column = float32(0)
    for start in range(0, a.shape[0] if turns_a else a.shape[1], TILE):
        load(a_tile, a, top, start, turns_a)
        load(b_tile, b, start, left, not turns_a)
        cuda.syncthreads()
        for i in range(TILE):
            total += a_tile[y, i] * b_tile[i, x]
            column += b_tile[i, x]
        cuda.syncthreads()
    if top + y < out.shape[0] and left + x < out.shape[1]:
        out[top + y, left + x] = total
        if turns_a and top + y == 0:
            db[left + x] = column / float32(len(b))


def solve(x, w, dy, dx, dw, db):
    for a, b, out, turns_a in [(dy, w, dx, False), (x, dy, dw, True)]:
        rows, cols = out.shape
        blocks = ((cols + TILE - 1) // TILE, (rows + TILE - 1) // TILE)
        product[blocks, (TILE, TILE)](a, b, out, db, turns_a)
