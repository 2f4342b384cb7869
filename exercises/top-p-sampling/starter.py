"""Draw the next token. README.md has the lesson."""

from numba import cuda

LONGEST = 1024


@cuda.jit
def sample(chances, top_p, draws, tokens):
    # TODO: sort this block's row, with its tokens.
    # TODO: make the running totals.
    # TODO: find the mass, and then the token.
    pass


def solve(chances, top_p, draws, tokens):
    rows, vocab = chances.shape
    size = 1 << (vocab - 1).bit_length()  # The next power of two.
    sample[rows, size](chances, top_p, draws, tokens)
