"""Keeps the product in 32 bits.

Expected: wrong-answer
"""

from numba import cuda, int32

GRAYS = 256


@cuda.jit
def histogram(image, counts):
    bins = cuda.shared.array(GRAYS, int32)
    t = cuda.threadIdx.x
    bins[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), image.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, image[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, t, bins[t])


@cuda.jit
def scan(counts, table):
    sums = cuda.shared.array(GRAYS, int32)
    t = cuda.threadIdx.x
    sums[t] = counts[t]
    cuda.syncthreads()
    for offset in (1, 2, 4, 8, 16, 32, 64, 128):
        below = sums[t - offset] if t >= offset else 0
        cuda.syncthreads()
        sums[t] += below
        cuda.syncthreads()
    table[t] = int32(255 * sums[t]) // sums[GRAYS - 1]


@cuda.jit
def look_up(image, table, out):
    i = cuda.grid(1)
    if i < image.size:
        out[i] = table[image[i]]


def count(image, counts):
    histogram[128, GRAYS](image, counts)


def make_table(counts, table):
    scan[1, GRAYS](counts, table)


def remap(image, table, out):
    look_up[(image.size + 255) // 256, 256](image, table, out)
