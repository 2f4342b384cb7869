from numba import cuda, float32


@cuda.jit
def update(x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += float32(2) * x[i]


def solve(x, y):
    update[(y.size + 255) // 256, 256](x, y)
