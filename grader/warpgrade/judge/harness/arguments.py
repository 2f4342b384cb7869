"""The values that a test hands to `solve`, checked against the spec."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpgrade.dtypes import numpy_dtype
from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents
from warpgrade.exercise.spec import Argument, Spec
from warpgrade.protocol.runner import Scalar
from warpgrade.text import suggestion

Array = NDArray[Any]

UNWRITTEN_BYTE = b"\xff"
"""What an output holds until it is written: NaN in any float, -1 in any signed integer."""


@dataclass(frozen=True)
class Layout:
    dtype: str
    shape: tuple[int, ...]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * numpy_dtype(self.dtype).itemsize

    def view(self, data: bytes) -> Array:
        return np.frombuffer(data, numpy_dtype(self.dtype)).reshape(self.shape)


@dataclass(frozen=True)
class Arguments:
    layouts: dict[str, Layout]
    """The type and shape of every array, outputs included."""
    contents: dict[str, bytes]
    """The bytes of each array that the test gave."""
    scalars: dict[str, Scalar]
    sizes: dict[str, int]

    def can_replace(self, recorded: "Arguments") -> bool:
        """Whether a recording can be replayed on these: only the contents of arrays may differ."""
        return (self.layouts, self.scalars) == (recorded.layouts, recorded.scalars)

    def describe(self) -> str:
        """The sizes; or, with no arrays, every value, so that a student can repeat the call."""
        if not self.layouts:
            values = {name: json.loads(each.json) for name, each in self.scalars.items()}
            return ", ".join(f"{name}={value!r:.80}" for name, value in values.items())
        return ", ".join(f"{name}={size}" for name, size in self.sizes.items())


def bind(spec: Spec, values: Mapping[str, Any]) -> Arguments:
    """`values` has each input, and any size that the inputs' shapes do not give."""
    given = {name: item for name, item in spec.arguments.items() if item.is_given}
    shapes = {name: item.shape for name, item in spec.arguments.items() if item.shape}
    size_names = [
        size for shape in shapes.values() for extent in shape for size in extents.names_in(extent)
    ]
    for name in values:
        if name not in given and name not in size_names:
            raise ExerciseError(f'run() takes no "{name}". {suggestion(name, given)}')
    if missing := [name for name in given if name not in values]:
        raise ExerciseError(f'run() needs a value for "{missing[0]}".')

    arrays = {name: _array(name, given[name], values[name]) for name in given if name in shapes}
    scalars = {
        name: _scalar(name, given[name], values[name]) for name in given if name not in shapes
    }
    sizes = {name: int(size) for name, size in values.items() if isinstance(size, int | np.integer)}
    for name, array in arrays.items():
        if array.ndim != (axes := len(shapes[name])):
            raise ExerciseError(
                f'"{name}" has shape {array.shape}, but the spec gives {axes} axes.'
            )
    axes_given = [
        it for name, array in arrays.items() for it in zip(shapes[name], array.shape, strict=True)
    ]
    # Plain names go first. Each later pass may settle a size that another extent needs.
    axes_given.sort(key=lambda axis: not axis[0].isidentifier())
    for _ in axes_given:
        for extent, length in axes_given if sizes.keys() < {*sizes, *size_names} else ():
            sizes |= extents.solve(extent, length, sizes)
    layouts = {
        name: Layout(str(spec.arguments[name].dtype), _resolve(name, shape, sizes))
        for name, shape in shapes.items()
    }
    for name, array in arrays.items():
        if array.shape != layouts[name].shape:
            raise ExerciseError(
                f'"{name}" has shape {array.shape}, but the spec\'s '
                f"[{', '.join(shapes[name])}] makes it {layouts[name].shape}."
            )
    contents = {name: array.tobytes() for name, array in arrays.items()}
    return Arguments(layouts, contents, scalars, sizes)


def _array(name: str, argument: Argument, value: Any) -> Array:
    # Rounding would hand `solve` other values than the test computes its answer from.
    if isinstance(value, np.ndarray) and value.dtype != argument.dtype:
        are_integers = value.dtype.kind in "iu" and "int" in str(argument.dtype)
        if not (are_integers and np.array_equal(value.astype(argument.dtype), value)):
            raise ExerciseError(f'"{name}" is {value.dtype}, but the spec says {argument.dtype}.')
    return np.asarray(value, argument.dtype)


def _scalar(name: str, argument: Argument, value: Any) -> Scalar:
    try:
        plain = value if argument.dtype is None else np.dtype(argument.dtype).type(value)
        return Scalar(json.dumps(plain, default=lambda number: number.item()), argument.dtype)
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise ExerciseError(f'"{name}" cannot be passed as a scalar: {value!r:.80}') from error


def _resolve(name: str, shape: tuple[str, ...], sizes: Mapping[str, int]) -> tuple[int, ...]:
    try:
        resolved = tuple(extents.evaluate(extent, sizes) for extent in shape)
    except KeyError as error:
        size = error.args[0]
        raise ExerciseError(
            f'no input gives the size "{size}" in the shape of "{name}": pass {size}=... to run().'
        ) from error
    if min(resolved) < 0:
        raise ExerciseError(f'the shape of "{name}" comes to {resolved}.')
    return resolved
