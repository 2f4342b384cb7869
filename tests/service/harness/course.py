"""A course of one exercise, as cheap as a real grading can be: one kernel and one test."""

SPEC = """\
format: 1
title: Double a vector
arguments:
  x:   {dtype: float32, shape: [n]}
  out: {dtype: float32, shape: [n], role: output}
correctness: {points: 100, rtol: 0, atol: 0}
"""
TESTS = """\
import numpy as np


def test_a_confidential_case(run, rng):
    x = rng.random(32, dtype=np.float32) + 1
    run(x=x).assert_close(out=2 * x)
"""
RIGHT = """\
from numba import cuda


@cuda.jit
def double(x, out):
    out[cuda.threadIdx.x] = x[cuda.threadIdx.x] + x[cuda.threadIdx.x]


def solve(x, out):
    double[1, 32](x, out)
"""
RIGHT_IN_TRITON = """\
import triton
import triton.language as tl

@triton.jit
def double(x, out):
    i = tl.program_id(0)
    tl.store(out + i, 2 * tl.load(x + i))

def solve(x, out):
    double[(len(x),)](x, out)
"""
WRONG = RIGHT.replace("] + x[", "] - x[")
OUT_OF_BOUNDS = RIGHT.replace("[1, 32]", "[1, 33]")
SAMPLES = """\
import numpy as np
import pytest


@pytest.mark.parametrize("n", [32])
def test_a_public_case(run, n):
    x = np.arange(n, dtype=np.float32) + 1
    run(x=x).assert_close(out=2 * x)
"""
SPEED = """\
budgets: [{counter: sectors_per_request, max: 5, points: 10, advice: Coalesce.}]
speed: {size: {virtual: {n: 32}}, tiers: [{within: 3, points: 10}]}
hints: [A hint about adding.]
"""


def write_course(folder):
    files = {
        "course.yaml": "format: 1\n",
        "double/exercise.yaml": SPEC,
        "double/hidden_tests.py": TESTS,
        "double/solutions/reference.py": RIGHT,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def add_samples_and_speed(exercise):
    (exercise / "exercise.yaml").write_text(SPEC.replace("points: 100", "points: 80") + SPEED)
    (exercise / "sample_tests.py").write_text(SAMPLES)
    (exercise / "hidden_tests.py").write_text(SAMPLES.replace("public", "confidential"))
