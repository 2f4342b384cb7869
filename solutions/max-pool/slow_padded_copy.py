"""Pools a padded copy of the image.

Expected: slow
"""

import math

from numba import cuda, float32


@cuda.jit
def pool(x, window, stride, pad, out):
    col, row, channel = cuda.grid(3)
    if row < out.shape[1] and col < out.shape[2]:
        top, left = row * stride - pad, col * stride - pad
        peak = float32(-math.inf)
        for i in range(max(top, 0), min(top + window, x.shape[1])):
            for j in range(max(left, 0), min(left + window, x.shape[2])):
                peak = max(peak, x[channel, i, j])
        out[channel, row, col] = peak


@cuda.jit
def copy_padded(x, pad, padded):
    col, row, channel = cuda.grid(3)
    if row < padded.shape[1] and col < padded.shape[2]:
        inside = 0 <= row - pad < x.shape[1] and 0 <= col - pad < x.shape[2]
        value = x[channel, row - pad, col - pad] if inside else float32(-math.inf)
        padded[channel, row, col] = value


def solve(x, window, stride, pad, out):
    height, width = (extent + 2 * int(pad) for extent in x.shape[1:])
    padded = cuda.device_array((x.shape[0], height, width), x.dtype)
    copy_padded[((width + 31) // 32, (height + 7) // 8, x.shape[0]), (32, 8)](x, pad, padded)
    channels, rows, cols = out.shape
    pool[((cols + 31) // 32, (rows + 7) // 8, channels), (32, 8)](padded, window, stride, 0, out)
