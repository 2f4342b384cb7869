"""The draw is scaled by top_p, and not by the mass that was kept.

Expected: wrong-answer
"""

from numba import cuda, float32, int32, uint32

LONGEST = 1024


@cuda.jit(device=True)
def sort(chance, token, t, size):
    length = 2
    while length <= size:
        distance = length // 2
        while distance > 0:
            if t < size // 2:
                low = uint32(2 * t - (t & (distance - 1)))
                high = uint32(low + distance)
                a, b, a_token, b_token = chance[low], chance[high], token[low], token[high]
                in_order = (a > b) | ((a == b) & (a_token < b_token))
                if in_order != (low & length == 0):
                    chance[low], chance[high], token[low], token[high] = b, a, b_token, a_token
            cuda.syncthreads()
            distance //= 2
        length *= 2


@cuda.jit(device=True)
def scan(values, t, size):
    offset = 1
    while offset < size:
        earlier = values[t - offset] if t >= offset else float32(0)
        cuda.syncthreads()
        values[t] += earlier
        cuda.syncthreads()
        offset *= 2


@cuda.jit
def sample(chances, top_p, draws, tokens):
    chance = cuda.shared.array(LONGEST, float32)
    token = cuda.shared.array(LONGEST, int32)
    row, t, size = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
    chance[t], token[t] = chances[row, t] if t < chances.shape[1] else float32(0), t
    cuda.syncthreads()
    sort(chance, token, t, size)
    scan(chance, t, size)

    mass = top_p[row]
    if t == cuda.syncthreads_count(int32(chance[t] <= draws[row] * mass)):
        tokens[row] = token[t]


def solve(chances, top_p, draws, tokens):
    rows, vocab = chances.shape
    sample[rows, 1 << (vocab - 1).bit_length()](chances, top_p, draws, tokens)
