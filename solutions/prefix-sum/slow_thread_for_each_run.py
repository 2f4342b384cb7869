"""No threads cooperate: each scans a run of its own, as on a CPU.

Expected: slow
"""

import numpy as np
from numba import cuda, int32

RUN = 128


@cuda.jit
def scan_runs(x, out, totals):
    run, total = cuda.grid(1), int32(0)
    if run < totals.size:
        for i in range(run * RUN, min((run + 1) * RUN, x.size)):
            total = int32(total + x[i])
            out[i] = total
        totals[run] = total


@cuda.jit
def add_earlier_runs(scanned, out):
    i = cuda.grid(1)
    if RUN <= i < out.size:
        out[i] += scanned[i // RUN - 1]


def solve(x, out):
    runs = (x.size + RUN - 1) // RUN
    totals, scanned = cuda.device_array(runs, np.int32), cuda.device_array(runs, np.int32)
    scan_runs[(runs + 127) // 128, 128](x, out, totals)
    if runs > 1:
        solve(totals, scanned)
        add_earlier_runs[(x.size + 255) // 256, 256](scanned, out)
