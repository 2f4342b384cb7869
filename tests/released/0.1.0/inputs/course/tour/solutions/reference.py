from numba import cuda


@cuda.jit
def add(step, values):
    i = cuda.grid(1)
    if i < values.size:
        values[i] += step


def solve(step, x, out):
    stream, start, end = cuda.stream(), cuda.event(), cuda.event()
    values = cuda.to_device(x, stream=stream)
    start.record(stream)
    add[(x.size + 127) // 128, 128, stream](step, values)
    end.record(stream)
    end.synchronize()
    start.elapsed_time(end)
    values.copy_to_host(out)
    return {"length": x.size}
