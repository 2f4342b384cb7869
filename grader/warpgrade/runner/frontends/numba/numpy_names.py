"""Lends numba-cuda a name that NumPy 2.5 has removed."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from warpgrade.runner.patching import around_import


def install() -> None:
    """numba-cuda 0.30 reads `np.row_stack` in a module that its first compilation imports."""
    if "row_stack" not in vars(np):
        around_import("numba.cuda.np.arrayobj", _row_stack_lent)


@contextlib.contextmanager
def _row_stack_lent() -> Iterator[None]:
    """For that import only, so that a program sees its own NumPy unchanged."""

    # Not `np.vstack` itself, for which Numba would then have two overloads.
    def row_stack(tup: Any) -> Any:
        return np.vstack(tup)

    vars(np)["row_stack"] = row_stack
    try:
        yield
    finally:
        del vars(np)["row_stack"]
