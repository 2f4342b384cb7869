"""The table is copied into shared memory, but the codes are looked up in global memory.

Expected: slow
"""

from numba import cuda, float32

ENTRIES = 8192
THREADS, BLOCKS_PER_SM = 512, 4


@cuda.jit(max_registers=32)
def decode(codes, table, out):
    nearby = cuda.shared.array(ENTRIES, float32)
    for code in range(cuda.threadIdx.x, ENTRIES, cuda.blockDim.x):
        nearby[code] = table[code]
    cuda.syncthreads()

    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        # One read keeps the compiler from dropping the copy.
        out[i] = table[codes[i]] if i else nearby[codes[i]]


def solve(codes, table, out):
    wave = BLOCKS_PER_SM * cuda.get_current_device().MULTIPROCESSOR_COUNT
    blocks = min((out.size + THREADS - 1) // THREADS, wave)
    decode[blocks, THREADS](codes, table, out)
