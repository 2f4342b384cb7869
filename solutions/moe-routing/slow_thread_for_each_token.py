"""Each thread walks a token's scores alone.

Expected: slow
"""

import math

import numpy as np
from numba import cuda, float32, int32

MOST_EXPERTS = 64
THREADS = 256


@cuda.jit(device=True)
def best_but(scores, left_out):
    top, pick = float32(-math.inf), int32(MOST_EXPERTS)
    for expert in range(scores.size):
        if expert != left_out and scores[expert] > top:
            top, pick = scores[expert], int32(expert)
    return top, pick


@cuda.jit
def best_two(scores, picks, gates):
    token = cuda.grid(1)
    if token >= scores.shape[0]:
        return
    top, first = best_but(scores[token], -1)
    next_top, second = best_but(scores[token], first)
    weight = math.exp(next_top - top)
    for lane in range(2):
        picks[token, lane] = second if lane else first
        gates[token, lane] = (weight if lane else float32(1)) / (float32(1) + weight)


def choose(scores, picks, gates):
    best_two[(scores.shape[0] + THREADS - 1) // THREADS, THREADS](scores, picks, gates)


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
