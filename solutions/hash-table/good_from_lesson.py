"""Count keys in a hash table with linear probing, claiming slots by compare-and-swap.

Expected: full-marks
"""

from numba import cuda

THREADS = 256


@cuda.jit
def insert(keys, capacity, slots, counts):
    i = cuda.grid(1)
    if i < keys.size:
        key = keys[i]
        slot = key % capacity
        found = cuda.atomic.cas(slots, slot, 0, key)
        while found != 0 and found != key:
            slot = (slot + 1) % capacity
            found = cuda.atomic.cas(slots, slot, 0, key)
        cuda.atomic.add(counts, slot, 1)


def solve(keys, capacity, slots, counts):
    insert[(keys.size + THREADS - 1) // THREADS, THREADS](keys, capacity, slots, counts)
