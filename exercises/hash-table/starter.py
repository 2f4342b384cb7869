"""Count with a hash table. README.md has the lesson."""

from numba import cuda

THREADS = 256


@cuda.jit
def insert(keys, capacity, slots, counts):
    # TODO: find or claim the slot of this thread's key, and count it there.
    pass


def solve(keys, capacity, slots, counts):
    insert[(keys.size + THREADS - 1) // THREADS, THREADS](keys, capacity, slots, counts)
