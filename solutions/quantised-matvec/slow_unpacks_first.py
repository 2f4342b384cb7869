"""One kernel writes out float32 weights, and another multiplies.

Expected: slow
"""

from numba import cuda, float32, int32

WARPS = 4


@cuda.jit(device=True)
def warp_sum(value):
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(0xFFFFFFFF, value, distance)
    return value


@cuda.jit
def unpack(packed, scales, weights):
    group, row, t = cuda.blockIdx.y, cuda.blockIdx.x, cuda.threadIdx.x
    code = packed[row, group, t % 32] >> 4 * (t // 32) & 15
    weights[row, 256 * group + t] = float32(int32(code - 8)) * scales[row, group]


@cuda.jit
def matvec(weights, x, out):
    lane, row = cuda.threadIdx.x, cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    if row >= out.size:
        return
    total = float32(0)
    for col in range(lane, x.size, 32):
        total += weights[row, col] * x[col]
    total = warp_sum(total)
    if lane == 0:
        out[row] = total


def solve(packed, scales, x, out):
    weights = cuda.device_array((out.size, x.size), "float32")
    unpack[scales.shape, 256](packed, scales, weights)
    matvec[(out.size + WARPS - 1) // WARPS, (32, WARPS)](weights, x, out)
