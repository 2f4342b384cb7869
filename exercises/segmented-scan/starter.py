"""Many scans in one. README.md has the lesson."""

from numba import cuda

THREADS = 256


@cuda.jit
def scan_blocks(x, heads, out):
    # TODO: scan this block's pairs, and leave what the later blocks need.
    pass


def solve(x, heads, out):
    scan_blocks[(x.size + THREADS - 1) // THREADS, THREADS](x, heads, out)
    # TODO: carry totals from block to block.
