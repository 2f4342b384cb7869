"""One thread inserts every key, so that none can collide.

Expected: slow
"""

from numba import cuda, uint32


@cuda.jit
def insert(keys, capacity, slots, counts):
    for i in range(keys.size):
        key = keys[i]
        slot = uint32(key) % uint32(capacity)
        while True:
            found = cuda.atomic.cas(slots, slot, 0, key)
            if found == 0 or found == key:
                break
            slot = uint32(slot + 1) % uint32(capacity)
        cuda.atomic.add(counts, slot, 1)


def solve(keys, capacity, slots, counts):
    insert[1, 1](keys, capacity, slots, counts)
