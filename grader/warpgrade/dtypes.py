"""NumPy's types and bfloat16, which `ml_dtypes` adds and NumPy does not count as a float."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpgrade.errors import GraderError

BFLOAT16 = "bfloat16"


def numpy_dtype(name: str) -> np.dtype[Any]:
    """After this, NumPy itself knows the name too."""
    if name == BFLOAT16:
        try:
            importlib.import_module("ml_dtypes")  # A host's own packages may lack it.
        except ImportError as error:
            raise GraderError(
                f"bfloat16 needs the package ml_dtypes: {error}. Install it with pip."
            ) from error
    return np.dtype(name)


def kind_of(values: NDArray[Any] | np.generic) -> str:
    """`dtype.kind`, but "f" for bfloat16."""
    return "f" if values.dtype.name == BFLOAT16 else values.dtype.kind


def as_builtin(values: NDArray[Any]) -> NDArray[Any]:
    """The same values, in a type that NumPy can sort, and promote with any other."""
    return values.astype(np.float32) if values.dtype.name == BFLOAT16 else values
