"""Every program adds to out with a plain load and store.

Expected: race
Says: tl.atomic_add
"""

import triton
import triton.language as tl


# The autotuner runs the kernel once for each size, and each run adds to out.
@triton.autotune(
    [triton.Config({"BLOCK": size}) for size in (1024, 4096)], key=["n"], reset_to_zero=["out"]
)
@triton.jit
def add_up(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.sum(tl.load(x + i, mask=i < n, other=0.0))
    tl.store(out, tl.load(out) + total)  # <- here


def solve(x, out):
    n = x.numel()
    add_up[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x, out, n)
