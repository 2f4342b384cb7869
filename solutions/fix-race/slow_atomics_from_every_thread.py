"""Every reading makes two atomics, whether or not it is an alarm.

Expected: slow
"""

from numba import cuda

THREADS = 256


@cuda.jit
def find_alarms(readings, limit, count, peak):
    i = cuda.grid(1)
    if i < readings.size:
        reading = readings[i]
        cuda.atomic.add(count, 0, 1 if reading > limit else 0)
        cuda.atomic.max(peak, 0, reading if reading > limit else 0)


def solve(readings, limit, count, peak):
    blocks = (readings.size + THREADS - 1) // THREADS
    find_alarms[blocks, THREADS](readings, limit, count, peak)
