"""Makes a view with the test's strides, and passes it to your function."""

import torch
from submission import square


def solve(storage, row_stride, col_stride, out):
    square(torch.as_strided(storage, out.shape, (row_stride, col_stride)), out)
