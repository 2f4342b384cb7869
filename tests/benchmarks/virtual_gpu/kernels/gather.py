from numba import cuda


@cuda.jit
def gather(x, places, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[places[i]]


def solve(x, places, out):
    gather[(out.size + 255) // 256, 256](x, places, out)
