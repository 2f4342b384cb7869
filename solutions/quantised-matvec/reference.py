"""A warp for each row. A lane unpacks one word of each group, and scales their sum once."""

from numba import cuda, float32, int32

WARPS = 4


@cuda.jit(device=True)
def warp_sum(value):
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(0xFFFFFFFF, value, distance)
    return value


@cuda.jit
def matvec(packed, scales, x, out):
    lane, row = cuda.threadIdx.x, cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    rows, groups = scales.shape
    if row >= rows:
        return
    total = float32(0)
    for group in range(groups):
        word, part = packed[row, group, lane], float32(0)
        for j in range(8):
            part += float32(int32((word >> 4 * j & 15) - 8)) * x[256 * group + 32 * j + lane]
        total += part * scales[row, group]
    total = warp_sum(total)
    if lane == 0:
        out[row] = total


def solve(packed, scales, x, out):
    matvec[(out.size + WARPS - 1) // WARPS, (32, WARPS)](packed, scales, x, out)
