from numba import cuda


@cuda.jit
def kernel(factor, x, out):
    i = cuda.grid(1)
    cuda.syncwarp()
    if i < out.size:
        out[i] = factor * x[i]


def solve(factor, x, out):
    kernel[(out.size + 255) // 256, 256](factor, x, out)
