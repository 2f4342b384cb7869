"""The thread at each head walks its whole segment.

Expected: slow
"""

from numba import cuda


@cuda.jit
def walk(x, heads, out):
    i = cuda.grid(1)
    if i < x.size and heads[i]:
        total = out[i] = x[i]
        for j in range(i + 1, x.size):
            if heads[j]:
                break
            total += x[j]
            out[j] = total


def solve(x, heads, out):
    walk[(x.size + 255) // 256, 256](x, heads, out)
