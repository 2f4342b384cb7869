"""Each chance and its token are sorted as one int64.

Expected: full-marks
"""

import triton
import triton.language as tl


@triton.jit
def sample(chances, top_p, draws, tokens, vocab, SIZE: tl.constexpr):
    row, col = tl.program_id(0), tl.arange(0, SIZE)
    chance = tl.load(chances + row * vocab + col, mask=col < vocab, other=0.0)
    pairs = chance.to(tl.int32, bitcast=True).to(tl.int64) << 32 | (SIZE - col)
    pairs = tl.sort(pairs, descending=True)
    totals = tl.cumsum((pairs >> 32).to(tl.int32).to(tl.float32, bitcast=True))
    mass = tl.min(tl.where(totals >= tl.load(top_p + row), totals, 1.0))
    place = tl.sum((totals <= tl.load(draws + row) * mass).to(tl.int32))
    tl.store(tokens + row, tl.sum(tl.where(col == place, SIZE - pairs.to(tl.int32), 0)))


def solve(chances, top_p, draws, tokens):
    rows, vocab = chances.shape
    sample[(rows,)](chances, top_p, draws, tokens, vocab, max(64, triton.next_power_of_2(vocab)))
