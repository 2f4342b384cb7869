"""A program for each run of outputs in a row, compiled anew for each size of window.

Expected: full-marks
"""

import triton
import triton.language as tl


@triton.jit
def pool(x, stride, pad, out, rows, cols, out_cols, WINDOW: tl.constexpr, BLOCK: tl.constexpr):
    col = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    row, channel = tl.program_id(1), tl.program_id(2)
    peak = tl.full([BLOCK], -float("inf"), tl.float32)
    for down in tl.static_range(WINDOW):
        for across in tl.static_range(WINDOW):
            i, j = row * stride - pad + down, col * stride - pad + across
            inside = (i >= 0) & (i < rows) & (j >= 0) & (j < cols)
            value = tl.load(x + (channel * rows + i) * cols + j, mask=inside, other=-float("inf"))
            peak = tl.maximum(peak, value)
    tl.store(out + (channel * tl.num_programs(1) + row) * out_cols + col, peak, mask=col < out_cols)


def solve(x, window, stride, pad, out):
    channels, out_rows, out_cols = out.shape
    grid = (triton.cdiv(out_cols, 128), out_rows, channels)
    pool[grid](x, int(stride), int(pad), out, *x.shape[1:], out_cols, WINDOW=int(window), BLOCK=128)
