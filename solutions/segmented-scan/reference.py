"""A scan of (flag, total) pairs: in each warp, in each block, and then over the blocks."""

from numba import cuda, int32

WARP = 32
ALL_LANES = 0xFFFFFFFF
THREADS = 256
WARPS = THREADS // WARP


@cuda.jit(device=True)
def join(left_flag, left_total, flag, total):
    return int32(left_flag | flag), int32(total if flag else left_total + total)


@cuda.jit
def scan_blocks(x, heads, out, totals, flags, before_head):
    warp_flags = cuda.shared.array(WARPS, int32)
    warp_totals = cuda.shared.array(WARPS, int32)
    i, t, block = cuda.grid(1), cuda.threadIdx.x, cuda.blockIdx.x
    warp, lane = t // WARP, t % WARP

    flag, total = int32(0), int32(0)
    if i < x.size:
        flag, total = int32(heads[i]), x[i]
    for offset in (1, 2, 4, 8, 16):
        left_flag = cuda.shfl_up_sync(ALL_LANES, flag, offset)
        left_total = cuda.shfl_up_sync(ALL_LANES, total, offset)
        if lane >= offset:
            flag, total = join(left_flag, left_total, flag, total)

    if lane == WARP - 1:
        warp_flags[warp], warp_totals[warp] = flag, total
    cuda.syncthreads()
    for earlier in range(WARPS - 2, -1, -1):
        if earlier < warp:
            flag, total = join(warp_flags[earlier], warp_totals[earlier], flag, total)

    if i < x.size:
        out[i] = total
    unflagged = cuda.syncthreads_count(int32(flag == 0))
    if t == THREADS - 1:
        totals[block], flags[block], before_head[block] = total, flag, unflagged


@cuda.jit
def add_carries(scanned, before_head, out):
    """Block 0 begins with a head, so it takes no carry."""
    i, block = cuda.grid(1), cuda.blockIdx.x
    if cuda.threadIdx.x < before_head[block] and i < out.size:
        out[i] += scanned[block - 1]


def solve(x, heads, out):
    blocks = (x.size + THREADS - 1) // THREADS
    totals, scanned, before_head = (cuda.device_array(blocks, "int32") for _ in range(3))
    flags = cuda.device_array(blocks, "uint8")
    scan_blocks[blocks, THREADS](x, heads, out, totals, flags, before_head)
    if blocks > 1:
        solve(totals, flags, scanned)
        add_carries[blocks, THREADS](scanned, before_head, out)
