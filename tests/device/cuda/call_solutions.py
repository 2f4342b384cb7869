"""A program for `warpgrade run`: calls each EXERCISE/SOLUTION once, at its virtual speed size."""

import runpy
import sys

import numpy as np
from numba import cuda

from warpgrade.exercise import extents
from warpgrade.exercise.catalogue import bundled_exercise

rng = np.random.default_rng(0)
for name in sys.argv[1:]:
    exercise_id, solution = name.split("/")
    exercise = bundled_exercise(exercise_id)
    sizes, arrays = exercise.spec.speed.size.virtual, []
    for argument in exercise.spec.arguments.values():
        shape = [extents.evaluate(str(extent), sizes) for extent in argument.shape]
        arrays.append(cuda.to_device(rng.integers(100, size=shape).astype(argument.dtype)))
    runpy.run_path(str(exercise.solutions / f"{solution}.py"))["solve"](*arrays)
