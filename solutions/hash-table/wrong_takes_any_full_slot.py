"""Counts a key at its home, whichever key is there.

Expected: wrong-answer
"""

from numba import cuda, uint32

THREADS = 256


@cuda.jit
def insert(keys, capacity, slots, counts):
    i = cuda.grid(1)
    if i < keys.size:
        key = keys[i]
        slot = uint32(key) % uint32(capacity)
        while True:
            found = cuda.atomic.cas(slots, slot, 0, key)
            if found >= 0:
                break
            slot = uint32(slot + 1) % uint32(capacity)
        cuda.atomic.add(counts, slot, 1)


def solve(keys, capacity, slots, counts):
    insert[(keys.size + THREADS - 1) // THREADS, THREADS](keys, capacity, slots, counts)
