"""Top two by shuffles among eight lanes, then a counting sort that reserves places by block.

Expected: full-marks
"""

import math

import numpy as np
from numba import cuda, float32, int32

MOST_EXPERTS = 64
THREADS = 256
LANES = 8  # That share one token.
ALL = 0xFFFFFFFF


@cuda.jit(device=True)
def best_of_lanes(score, expert):
    for step in (4, 2, 1):
        other_score = cuda.shfl_xor_sync(ALL, score, step)
        other = cuda.shfl_xor_sync(ALL, expert, step)
        if other_score > score or (other_score == score and other < expert):
            score, expert = other_score, other
    return score, expert


@cuda.jit
def top_two(scores, picks, gates):
    tokens, experts = scores.shape
    token, lane = cuda.grid(1) // LANES, cuda.threadIdx.x % LANES
    high = low = float32(-math.inf)
    first = second = MOST_EXPERTS
    if token < tokens:
        for expert in range(lane, experts, LANES):
            score = scores[token, expert]
            if score > high:
                low, second = high, first
                high, first = score, expert
            elif score > low:
                low, second = score, expert
    best_score, best = best_of_lanes(high, first)
    if first == best:
        high, first = low, second
    next_score, runner_up = best_of_lanes(high, first)
    if token < tokens and lane < 2:
        ratio = math.exp(next_score - best_score)
        picks[token, lane] = best if lane == 0 else runner_up
        gates[token, lane] = (float32(1) if lane == 0 else ratio) / (float32(1) + ratio)


@cuda.jit(device=True)
def tally_block(picks, tally):
    """Count the block's picks. Return this thread's expert and its rank among them."""
    t, i = cuda.threadIdx.x, cuda.grid(1)
    if t < MOST_EXPERTS:
        tally[t] = 0
    cuda.syncthreads()
    expert = rank = 0
    if i < picks.size:
        expert = picks[i // 2, i % 2]
        rank = cuda.atomic.add(tally, expert, 1)
    cuda.syncthreads()
    return expert, rank


@cuda.jit
def count(picks, counts):
    tally = cuda.shared.array(MOST_EXPERTS, int32)
    tally_block(picks, tally)
    t = cuda.threadIdx.x
    if t < MOST_EXPERTS and tally[t] > 0:
        cuda.atomic.add(counts, t, tally[t])


@cuda.jit
def scan(counts, starts):
    """Turn the counts into cursors, and fill starts."""
    tally = cuda.shared.array(MOST_EXPERTS, int32)
    t = cuda.threadIdx.x
    tally[t] = counts[t]
    cuda.syncthreads()
    start = 0
    for expert in range(t):
        start += tally[expert]
    counts[t] = start
    if t == 0:
        starts[0] = 0
    if t + 1 < starts.size:
        starts[t + 1] = start + tally[t]


@cuda.jit
def place(picks, cursors, lists):
    tally = cuda.shared.array(MOST_EXPERTS, int32)
    expert, rank = tally_block(picks, tally)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    if t < MOST_EXPERTS and tally[t] > 0:
        tally[t] = cuda.atomic.add(cursors, t, tally[t])
    cuda.syncthreads()
    if i < picks.size:
        lists[tally[expert] + rank] = i // 2


def choose(scores, picks, gates):
    blocks = (scores.shape[0] * LANES + THREADS - 1) // THREADS
    top_two[blocks, THREADS](scores, picks, gates)


def group(picks, starts, lists):
    blocks = (picks.size + THREADS - 1) // THREADS
    counts = cuda.to_device(np.zeros(MOST_EXPERTS, np.int32))
    count[blocks, THREADS](picks, counts)
    scan[1, MOST_EXPERTS](counts, starts)
    place[blocks, THREADS](picks, counts, lists)
