"""Each block takes a ticket, scans that tile, and looks back for the total before it."""

import numpy as np
from numba import cuda, int32

WARP = 32
ALL_LANES = 0xFFFFFFFF
THREADS = 256
WARPS = THREADS // WARP
NOTHING, OWN, RUNNING = 0, 1, 2  # What a tile has published.


@cuda.jit(device=True)
def publish(status, totals, tile, kind, total):
    totals[kind - OWN, tile] = total
    cuda.threadfence()
    cuda.atomic.exch(status, tile, kind)


@cuda.jit(device=True)
def look_back(status, totals, tile):
    before, kind = int32(0), NOTHING
    while tile > 0 and kind != RUNNING:
        kind = cuda.atomic.add(status, tile - 1, 0)
        if kind != NOTHING:
            cuda.threadfence()
            tile -= 1
            before = int32(before + totals[kind - OWN, tile])
    return before


@cuda.jit
def scan(x, out, tickets, status, totals):
    ticket = cuda.shared.array(1, int32)
    before = cuda.shared.array(1, int32)
    warp_totals = cuda.shared.array(WARPS, int32)
    t = cuda.threadIdx.x
    warp, lane = t // WARP, t % WARP
    if t == 0:
        ticket[0] = cuda.atomic.add(tickets, 0, 1)
    cuda.syncthreads()
    tile = ticket[0]
    i = tile * THREADS + t

    value = x[i] if i < x.size else int32(0)
    for offset in (1, 2, 4, 8, 16):
        below = cuda.shfl_up_sync(ALL_LANES, value, offset)
        if lane >= offset:
            value = int32(value + below)
    if lane == WARP - 1:
        warp_totals[warp] = value
    cuda.syncthreads()
    for earlier in range(WARPS):
        if earlier < warp:
            value = int32(value + warp_totals[earlier])

    if t == THREADS - 1:
        publish(status, totals, tile, OWN, value)
        before[0] = look_back(status, totals, tile)
        publish(status, totals, tile, RUNNING, before[0] + value)
    cuda.syncthreads()
    if i < x.size:
        out[i] = before[0] + value


def solve(x, out):
    tiles = (x.size + THREADS - 1) // THREADS
    tickets = cuda.to_device(np.zeros(1, np.int32))
    status = cuda.to_device(np.zeros(tiles, np.int32))
    scan[tiles, THREADS](x, out, tickets, status, cuda.device_array((2, tiles), np.int32))
