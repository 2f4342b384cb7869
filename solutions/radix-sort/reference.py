"""Four passes of four bits. Each counts the digits of every tile, scans the counts, and moves."""

from numba import cuda, int32

KEY_BITS = 16
BITS = 4
DIGITS = 1 << BITS
PILES = DIGITS + 1  # The last is for threads past the end.
WARP = 32
ALL_LANES = 0xFFFFFFFF
THREADS = 256
WARPS = THREADS // WARP


@cuda.jit
def count(keys, shift, counts):
    own = cuda.shared.array(DIGITS, int32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    if t < DIGITS:
        own[t] = 0
    cuda.syncthreads()
    if i < keys.size:
        cuda.atomic.add(own, (keys[i] >> shift) % DIGITS, 1)
    cuda.syncthreads()
    if t < DIGITS:
        counts[t, cuda.blockIdx.x] = own[t]


@cuda.jit
def scan(counts, totals):
    """A warp for each digit. Each count becomes the sum of those before it in its row."""
    digit, lane, tiles = cuda.blockIdx.x, cuda.threadIdx.x, counts.shape[1]
    carried = int32(0)
    for first in range(0, tiles, WARP):
        tile = first + lane
        own = running = counts[digit, tile] if tile < tiles else int32(0)
        for offset in (1, 2, 4, 8, 16):
            below = cuda.shfl_up_sync(ALL_LANES, running, offset)
            if lane >= offset:
                running = int32(running + below)
        if tile < tiles:
            counts[digit, tile] = carried + running - own
        carried = int32(carried + cuda.shfl_sync(ALL_LANES, running, WARP - 1))
    totals[digit] = carried


@cuda.jit
def move(keys, indices, shift, counts, totals, new_keys, new_indices):
    starts = cuda.shared.array((WARPS, PILES), int32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    warp, lane = t // WARP, t % WARP
    if lane < DIGITS:
        starts[warp, lane] = 0
    cuda.syncwarp()
    digit = int32((keys[i] >> shift) % DIGITS if i < keys.size else DIGITS)
    same = cuda.match_any_sync(ALL_LANES, digit)
    starts[warp, digit] = cuda.popc(same)
    cuda.syncthreads()

    if t < DIGITS:
        start = counts[t, cuda.blockIdx.x]
        for smaller in range(t):
            start += totals[smaller]
        for w in range(WARPS):
            starts[w, t], start = start, start + starts[w, t]
    cuda.syncthreads()

    if i < keys.size:
        place = starts[warp, digit] + cuda.popc(same & cuda.lanemask_lt())
        new_keys[place] = keys[i]
        new_indices[place] = indices[i] if shift > 0 else i


def solve(keys, order):
    tiles = (keys.size + THREADS - 1) // THREADS
    counts = cuda.device_array((DIGITS, tiles), "int32")
    totals = cuda.device_array(DIGITS, "int32")
    source = cuda.device_array_like(keys), order
    target = cuda.device_array_like(keys), cuda.device_array_like(order)
    # The number of passes is even, so the last one writes to order.
    for shift in range(0, KEY_BITS, BITS):
        current = source[0] if shift > 0 else keys
        count[tiles, THREADS](current, shift, counts)
        scan[DIGITS, WARP](counts, totals)
        move[tiles, THREADS](current, source[1], shift, counts, totals, *target)
        source, target = target, source
