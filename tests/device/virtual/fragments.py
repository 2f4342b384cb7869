"""Where the PTX ISA puts each element of a fragment of `mma.sync`, copied out case by case.

Each function takes `g` (the ISA's groupID), `t` (threadID_in_group) and the element's number `i`,
and gives its row and column. None of this comes from the virtual GPU.
"""

import numpy as np


def _a_16x8(g, t, i):
    return g if i < 2 else g + 8, t * 2 + (i & 1)


def _a_16x16(g, t, i):
    return g if i in (0, 1, 4, 5) else g + 8, t * 2 + (i & 1) + (8 if i >= 4 else 0)


def _a_bytes_16x32(g, t, i):
    return g if i < 4 or 8 <= i < 12 else g + 8, t * 4 + (i & 3) + (16 if i >= 8 else 0)


# By the shape and the bits of an element: the layouts of A and of B.
FACTORS = {
    ("m16n8k8", 16): (_a_16x8, lambda g, t, i: (t * 2 + i, g)),
    ("m16n8k16", 16): (_a_16x16, lambda g, t, i: (t * 2 + (i & 1) + (8 if i >= 2 else 0), g)),
    ("m16n8k4", 32): (lambda g, t, i: (g + 8 * i, t), lambda g, t, i: (t, g)),
    ("m16n8k8", 32): (
        lambda g, t, i: (g if i in (0, 2) else g + 8, t if i < 2 else t + 4),
        lambda g, t, i: (t + 4 * i, g),
    ),
    ("m8n8k16", 8): (lambda g, t, i: (g, t * 4 + i), lambda g, t, i: (t * 4 + i, g)),
    ("m16n8k16", 8): (
        lambda g, t, i: (g if i < 4 else g + 8, t * 4 + (i & 3)),
        lambda g, t, i: (t * 4 + i, g),
    ),
    ("m16n8k32", 8): (
        _a_bytes_16x32,
        lambda g, t, i: (t * 4 + (i & 3) + (16 if i >= 4 else 0), g),
    ),
    ("m8n8k4", 64): (lambda g, t, i: (g, t), lambda g, t, i: (t, g)),
}


def accumulator(g, t, i):
    return g if i < 2 else g + 8, t * 2 + (i & 1)


def dealt(matrix, layout):
    """The elements that each lane holds, in order: one row of the result for each lane."""
    places = [[layout(n >> 2, n % 4, i) for i in range(matrix.size // 32)] for n in range(32)]
    assert len({place for lane in places for place in lane}) == matrix.size
    return np.array([[matrix[place] for place in lane] for lane in places])
