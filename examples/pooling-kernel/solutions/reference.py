from numba import cuda, float32


@cuda.jit
def pool(x, out):
    tile = cuda.shared.array(130, float32)
    i, own = cuda.grid(1), cuda.threadIdx.x
    if i < x.size:
        tile[own + 2] = x[i]
    if own < 2:
        tile[own] = x[i - 2] if i >= 2 else 0
    cuda.syncthreads()
    if i < x.size:
        out[i] = tile[own] + tile[own + 1] + tile[own + 2]
