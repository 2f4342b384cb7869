"""A stream for each chunk of pinned memory, so one chunk goes in while another comes out.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

BLOCK = 512
CHUNKS = 8


@triton.jit
def soft_clip(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, libdevice.tanh(tl.load(x + i, mask=i < n)), mask=i < n)


def solve(x, out):
    pinned = x.pin_memory()
    for part in pinned.chunk(CHUNKS):
        with torch.cuda.stream(torch.cuda.Stream()):
            chunk = part.cuda(non_blocking=True)
            soft_clip[(triton.cdiv(len(chunk), BLOCK),)](chunk, len(chunk), BLOCK)
            part.copy_(chunk, non_blocking=True)
    torch.cuda.synchronize()
    out.copy_(pinned)
