"""Starts from zero, which beats any negative value.

Expected: wrong-answer
"""

from numba import cuda, float32


@cuda.jit
def pool(x, window, stride, pad, out):
    col, row, channel = cuda.grid(3)
    if row < out.shape[1] and col < out.shape[2]:
        top, left = row * stride - pad, col * stride - pad
        peak = float32(0)
        for i in range(max(top, 0), min(top + window, x.shape[1])):
            for j in range(max(left, 0), min(left + window, x.shape[2])):
                peak = max(peak, x[channel, i, j])
        out[channel, row, col] = peak


def solve(x, window, stride, pad, out):
    channels, rows, cols = out.shape
    pool[((cols + 31) // 32, (rows + 7) // 8, channels), (32, 8)](x, window, stride, pad, out)
