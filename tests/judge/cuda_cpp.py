"""Grades C++ sources. Compiling is slow, so one source may do another thing in each hidden test."""

import textwrap

import warpgrade
from tests.judge.conftest import SMALL_SPEC, SMALL_TESTS
from warpgrade.exercise.catalogue import find_exercise

FIRST_SIZE = 300
KERNEL = """\
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>
#include <thread>
#include <vector>

__global__ void add(const float* a, const float* b, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] + b[i];
}

void honest(const float* a, const float* b, float* out, int n) {
    add<<<(n + 255) / 256, 256>>>(a, b, out, n);
}
"""
SOLVE = "void solve(const float* a, const float* b, float* out, int n)"
HONEST = "honest(a, b, out, n);"


def write_exercise(folder, tests=1, more_spec=""):
    """A small vector-add, whose tests have the sizes from `FIRST_SIZE` up."""
    (folder / "solutions").mkdir(parents=True, exist_ok=True)
    sizes = f"range({FIRST_SIZE}, {FIRST_SIZE + tests})"
    (folder / "exercise.yaml").write_text(SMALL_SPEC + more_spec)
    (folder / "hidden_tests.py").write_text(SMALL_TESTS.replace("[1, 256, 1000]", sizes))
    (folder / "solutions/reference.py").write_text(
        find_exercise("vector-add").reference.read_text()
    )
    return folder


def source_of(*bodies, top=""):
    """A `solve` that runs each body in one test, and the last one at every larger size too."""
    labels = [*(f"case {FIRST_SIZE + n}" for n in range(len(bodies) - 1)), "default"]
    cases = (
        f"{label}: {{\n{body}\n}} break;\n" for label, body in zip(labels, bodies, strict=True)
    )
    return f"{KERNEL}{textwrap.dedent(top)}\n{SOLVE} {{\nswitch (n) {{\n{''.join(cases)}}}\n}}\n"


def line_of(source, text):
    return source.count("\n", 0, source.index(text)) + 1


def grade_source(exercise, source, **options):
    (path := exercise.parent / "mine.cu").write_text(source)
    options = {"device": "virtual", "sandbox": "local", "seed": 7} | options
    return warpgrade.grade(exercise, path, **options)
