"""No co-ranks: each value looks up its place in the whole of the other list.

Expected: slow
"""

from numba import cuda


@cuda.jit
def place(own, other, goes_first, out):
    i = cuda.grid(1)
    if i < own.size:
        value, low, high = own[i], 0, other.size
        while low < high:
            middle = (low + high) >> 1
            if other[middle] < value + (0 if goes_first else 1):
                low = middle + 1
            else:
                high = middle
        out[i + low] = value


def solve(a, b, out):
    place[(a.size + 255) // 256, 256](a, b, True, out)
    place[(b.size + 255) // 256, 256](b, a, False, out)
