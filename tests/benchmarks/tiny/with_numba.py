import numpy as np
from loops import serve
from numba import cuda


@cuda.jit
def add(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


@cuda.jit
def add_number(a, number, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + number


host = np.ones(32, np.float32)
a, b, out = (cuda.to_device(host) for _ in range(3))
serve({
    "launch": lambda _: add[1, 32](a, b, out),
    "launch with a new number": lambda number: add_number[1, 32](a, number, out),
    "upload": lambda _: a.copy_to_device(host),
    "download": lambda _: a.copy_to_host(host),
})  # fmt: skip
