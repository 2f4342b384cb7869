from numba import cuda


@cuda.jit
def pool(x, out):
    # TODO: work out this thread's element, if it has one.
    pass
