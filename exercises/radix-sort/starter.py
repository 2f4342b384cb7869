"""Sort by digits. README.md has the lesson."""

from numba import cuda

KEY_BITS = 16
BITS = 4  # Of one digit.
DIGITS = 1 << BITS
THREADS = 256


@cuda.jit
def count(keys, shift, counts):
    # TODO: count this block's keys by their digit.
    pass


def solve(keys, order):
    blocks = (keys.size + THREADS - 1) // THREADS
    counts = cuda.device_array((DIGITS, blocks), "int32")
    for shift in range(0, KEY_BITS, BITS):
        count[blocks, THREADS](keys, shift, counts)
        # TODO: scan the counts, and move each key with its index.
