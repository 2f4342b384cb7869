"""Returns while the copy to the output is still queued.

Expected: race
Says: solve returns.*synchronize
"""

import cupy as cp

soft_clip = cp.ElementwiseKernel("float32 x", "float32 y", "y = tanhf(x)", "soft_clip")


def solve(x, out):
    cp.cuda.runtime.hostRegister(out.ctypes.data, out.nbytes, 0)
    with cp.cuda.Stream():
        soft_clip(cp.asarray(x)).get(out=out, blocking=False)  # <- here
    cp.cuda.runtime.hostUnregister(out.ctypes.data)
