"""The launch asks for shared memory, and the kernel never uses it.

Expected: misses-budget
"""

from numba import cuda


@cuda.jit(max_registers=32)
def decode(codes, table, out):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = table[codes[i]]


def solve(codes, table, out):
    decode[64, 512, 0, 32768](codes, table, out)
