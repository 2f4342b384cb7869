"""Each device gets its half queued before the host waits for either.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

BLOCK = 512


@triton.jit
def soft_clip(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, libdevice.tanh(tl.load(x + i, mask=i < n)), mask=i < n)


def solve(x, out):
    halves = list(zip(x.chunk(2), out.chunk(2), strict=True))
    for device, (source, target) in enumerate(halves):
        with torch.cuda.device(device):
            part = source.cuda(non_blocking=True)
            soft_clip[(triton.cdiv(len(part), BLOCK),)](part, len(part), BLOCK)
            target.copy_(part, non_blocking=True)
    for device in range(len(halves)):
        torch.cuda.synchronize(device)
