"""The product and the activation in one kernel, with the block size left to the autotuner.

Expected: full-marks
"""

import triton
import triton.language as tl


@triton.autotune([triton.Config({"BLOCK": size}) for size in (256, 1024, 4096)], key=["n"])
@triton.jit
def gated_relu(a, b, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n
    product = tl.load(a + i, mask=inside) * tl.load(b + i, mask=inside)
    tl.store(out + i, tl.maximum(product, 0.0), mask=inside)


def solve(a, b, out):
    n = out.numel()
    gated_relu[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](a, b, out, n)
