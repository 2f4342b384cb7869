"""Stable radix sort, four bits a pass: count by tile, scan the table, rank by warp matching.

Expected: full-marks
"""

from numba import cuda, int32

KEY_BITS = 16
BITS = 4  # Of one digit.
DIGITS = 1 << BITS
THREADS = 256
WARPS = THREADS // 32
SCAN_THREADS = 1024
ALL = 0xFFFFFFFF


@cuda.jit
def count(keys, shift, counts):
    tally = cuda.shared.array(DIGITS, int32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    if t < DIGITS:
        tally[t] = 0
    cuda.syncthreads()
    if i < keys.size:
        cuda.atomic.add(tally, (keys[i] >> shift) & (DIGITS - 1), 1)
    cuda.syncthreads()
    if t < DIGITS:
        counts[t * cuda.gridDim.x + cuda.blockIdx.x] = tally[t]


@cuda.jit(device=True)
def warp_scan(value):
    for step in (1, 2, 4, 8, 16):
        other = cuda.shfl_up_sync(ALL, value, step)
        if cuda.laneid >= step:
            value += other
    return value


@cuda.jit
def scan(counts):
    totals = cuda.shared.array(32, int32)
    t = cuda.threadIdx.x
    warp, lane = t // 32, t % 32
    carry = 0
    for first in range(0, counts.size, SCAN_THREADS):
        i = first + t
        own = counts[i] if i < counts.size else 0
        upto = warp_scan(own)
        if lane == 31:
            totals[warp] = upto
        cuda.syncthreads()
        total = totals[lane]
        running = warp_scan(total)
        before = cuda.shfl_sync(ALL, running - total, warp)
        if i < counts.size:
            counts[i] = carry + before + upto - own
        carry += cuda.shfl_sync(ALL, running, 31)
        cuda.syncthreads()


@cuda.jit
def move(keys, order, shift, starts, new_keys, new_order):
    places = cuda.shared.array((WARPS, DIGITS), int32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    warp = t // 32
    if t < WARPS * DIGITS:
        places[t // DIGITS, t % DIGITS] = 0
    cuda.syncthreads()

    inside = i < keys.size
    key, index, digit = 0, i, DIGITS
    if inside:
        key = keys[i]
        digit = (key >> shift) & (DIGITS - 1)
        if shift > 0:
            index = order[i]
    same = cuda.match_any_sync(ALL, digit)
    below = cuda.popc(same & cuda.lanemask_lt())
    if inside and below == 0:
        places[warp, digit] = cuda.popc(same)
    cuda.syncthreads()

    if t < DIGITS:
        place = starts[t * cuda.gridDim.x + cuda.blockIdx.x]
        for w in range(WARPS):
            size = places[w, t]
            places[w, t] = place
            place += size
    cuda.syncthreads()

    if inside:
        place = places[warp, digit] + below
        new_order[place] = index
        if shift + BITS < KEY_BITS:
            new_keys[place] = key


def solve(keys, order):
    blocks = (keys.size + THREADS - 1) // THREADS
    counts = cuda.device_array(DIGITS * blocks, "int32")
    buffers = [cuda.device_array_like(keys) for _ in range(2)]
    orders = [cuda.device_array_like(order), order]  # An even number of passes ends in order.
    for turn, shift in enumerate(range(0, KEY_BITS, BITS)):
        to = turn % 2
        count[blocks, THREADS](keys, shift, counts)
        scan[1, SCAN_THREADS](counts)
        move[blocks, THREADS](keys, orders[1 - to], shift, counts, buffers[to], orders[to])
        keys = buffers[to]
