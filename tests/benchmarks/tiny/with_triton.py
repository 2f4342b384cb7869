import torch
import triton
import triton.language as tl
from loops import serve


@triton.jit
def add(a, b, out):
    i = tl.arange(0, 32)
    tl.store(out + i, tl.load(a + i) + tl.load(b + i))


a, b, out = (torch.ones(32, device="cuda") for _ in range(3))
serve({"launch": lambda _: add[(1,)](a, b, out, num_warps=1)})
