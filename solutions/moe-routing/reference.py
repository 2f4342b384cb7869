"""Eight lanes choose for a token. A counting sort, by the block, then makes the lists."""

import math

import numpy as np
from numba import cuda, float32, int32

MOST_EXPERTS = 64
LANES = 8
THREADS = 256


@cuda.jit(device=True)
def best_but(scores, left_out):
    """The highest score and its expert, known to all the token's lanes."""
    top, pick = float32(-math.inf), int32(MOST_EXPERTS)
    for expert in range(cuda.threadIdx.x, scores.size, LANES):
        if expert != left_out and scores[expert] > top:
            top, pick = scores[expert], int32(expert)
    for distance in (4, 2, 1):
        score = cuda.shfl_xor_sync(0xFFFFFFFF, top, distance)
        other = cuda.shfl_xor_sync(0xFFFFFFFF, pick, distance)
        if (score > top) | ((score == top) & (other < pick)):
            top, pick = score, other
    return top, pick


@cuda.jit
def best_two(scores, picks, gates):
    # Threads past the end repeat the last token, since every lane must join the shuffles.
    token = min(cuda.blockIdx.x * cuda.blockDim.y + cuda.threadIdx.y, scores.shape[0] - 1)
    top, first = best_but(scores[token], -1)
    next_top, second = best_but(scores[token], first)
    weight, lane = math.exp(next_top - top), cuda.threadIdx.x
    if lane < 2:
        picks[token, lane] = second if lane else first
        gates[token, lane] = (weight if lane else float32(1)) / (float32(1) + weight)


def choose(scores, picks, gates):
    each = THREADS // LANES
    best_two[(scores.shape[0] + each - 1) // each, (LANES, each)](scores, picks, gates)


@cuda.jit(device=True)
def reserve(picks, counters):
    """Add the block's picks to the counters, and return what this thread's pick would have got."""
    own = cuda.shared.array(MOST_EXPERTS, int32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    if t < counters.size:
        own[t] = 0
    cuda.syncthreads()
    expert, rank = int32(0), int32(0)
    if i < picks.size:
        expert = picks[i]
        rank = cuda.atomic.add(own, expert, 1)
    cuda.syncthreads()
    if t < counters.size:
        own[t] = cuda.atomic.add(counters, t, own[t])
    cuda.syncthreads()
    return own[expert] + rank


@cuda.jit
def count(picks, counts):
    reserve(picks, counts)


@cuda.jit
def scan(counts, starts, cursors):
    expert, before = cuda.threadIdx.x, int32(0)
    for lower in range(expert):
        before += counts[lower]
    starts[expert] = before
    if expert < cursors.size:
        cursors[expert] = before


@cuda.jit
def place(picks, cursors, lists):
    i, at = cuda.grid(1), reserve(picks, cursors)
    if i < picks.size:
        lists[at] = i // 2


def group(picks, starts, lists):
    blocks = (picks.size + THREADS - 1) // THREADS
    counts = cuda.to_device(np.zeros(starts.size - 1, np.int32))
    cursors = cuda.device_array_like(counts)
    count[blocks, THREADS](picks.ravel(), counts)
    scan[1, starts.size](counts, starts, cursors)
    place[blocks, THREADS](picks.ravel(), cursors, lists)
