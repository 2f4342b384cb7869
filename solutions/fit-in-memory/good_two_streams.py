"""Two streams with half the memory each, so that one copies in while the other copies out.

Expected: full-marks
"""

from numba import cuda, float32

THREADS = 256
HALO = 2  # Each output needs this many inputs beyond its own.


@cuda.jit
def average(x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = (x[i] + x[i + 1] + x[i + 2]) / float32(3)


def solve(x, out):
    free, _ = cuda.current_context().get_memory_info()
    chunk = min(out.size, int(0.45 * free) // (x.itemsize + out.itemsize))
    streams = [cuda.stream() for _ in range(2)]
    buffers = [[cuda.device_array(chunk + HALO, x.dtype) for _ in range(2)] for _ in streams]
    with cuda.pinned(x, out):
        for number, start in enumerate(range(0, out.size, chunk)):
            stream, (source, target) = streams[number % 2], buffers[number % 2]
            count = min(chunk, out.size - start)
            source[: count + HALO].copy_to_device(x[start : start + count + HALO], stream=stream)
            average[(count + THREADS - 1) // THREADS, THREADS, stream](source, target[:count])
            target[:count].copy_to_host(out[start : start + count], stream=stream)
        cuda.synchronize()
