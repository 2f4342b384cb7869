"""Expected: slow"""

from numba import cuda, float32


@cuda.jit
def pool(x, out):
    i = cuda.grid(1)
    if i < x.size:
        total = float32(0)
        for k in range(max(i - 2, 0), i + 1):
            total += x[k]
        out[i] = total
