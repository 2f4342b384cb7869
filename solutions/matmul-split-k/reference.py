"""A tiled product whose grid has a third axis, of as many slices as fill the GPU."""

from numba import cuda, float32

TILE = 16
BLOCKS_FOR_EACH_SM = 8


@cuda.jit(device=True)
def element(matrix, row, col):
    rows, cols = matrix.shape
    return matrix[row, col] if row < rows and col < cols else float32(0)


@cuda.jit
def matmul(a, b, out):
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tile = cuda.shared.array((TILE, TILE), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)

    total = float32(0)
    for start in range(cuda.blockIdx.z * TILE, a.shape[1], cuda.gridDim.z * TILE):
        a_tile[ty, tx] = element(a, row, start + tx)
        b_tile[ty, tx] = element(b, start + ty, col)
        cuda.syncthreads()
        for i in range(TILE):
            total += a_tile[ty, i] * b_tile[i, tx]
        cuda.syncthreads()

    if row < out.shape[0] and col < out.shape[1]:
        cuda.atomic.add(out, (row, col), total)


def solve(a, b, out):
    down, across, steps = ((size + TILE - 1) // TILE for size in (*out.shape, a.shape[1]))
    room = BLOCKS_FOR_EACH_SM * cuda.get_current_device().MULTIPROCESSOR_COUNT
    slices = max(1, min(room // (down * across), steps))
    matmul[(across, down, slices), (TILE, TILE)](a, b, out)
