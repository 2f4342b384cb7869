"""Repairs that a broken rule asks for, and others that take a whole grading."""

from tests.repairs.table import Repair
from warpgrade.exercise.catalogue import bundled_exercise

ADD = """import numpy as np
from numba import cuda
{}
@cuda.jit
def add(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        {}
def solve(a, b, out):
    launch = add[(out.size + 255) // 256, 256]
    {}
""".format
SUM, LAUNCH = "out[i] = a[i] + b[i]", "launch(a, b, out)"


def adding(says, host=LAUNCH, body=SUM, top=""):
    return Repair("rule", says, ADD(top, body, host), exercise="vector-add")


def solution(exercise, name):
    return (bundled_exercise(exercise).solutions / f"{name}.py").read_text()


def rewritten(says, exercise, faulty):
    """The exercise's reference does what the message asks for."""
    program = f"«{faulty}→{solution(exercise, 'reference')}»"
    return Repair("rule", says, program, exercise=exercise)


def bundled(says, exercise, name):
    return rewritten(says, exercise, solution(exercise, name))


WAIT = "cuda.synchronize()"
REPAIRS = [
    adding(
        "works out from the data may go into an output",
        f"«out.copy_to_device(a.copy_to_host() + b.copy_to_host())→{LAUNCH}»",
    ),
    adding(
        "keep working values in memory of your own",
        body="«a[i] += b[i]; out[i] = a[i]→total = a[i] + b[i]; out[i] = total»",
    ),
    adding("Write that step yourself", f"«cupy.add(a, b, out=out)→{LAUNCH}»", top="import cupy"),
    bundled("Do all the arithmetic in kernels", "overlap-copies", "wrong_on_the_host"),
    bundled("with no launch of your own", "ufunc", "wrong_own_kernel"),
    bundled("Give each a share", "two-gpus", "wrong_one_device"),
    rewritten(
        "launch it with cupy.RawKernel",
        "raw-kernel",
        """from numba import cuda
@cuda.jit
def k(image, gain, out):
    i = cuda.grid(1)
    if i < out.size:
        row, col = divmod(i, out.shape[1])
        red, green, blue = image[row, col]
        out[row, col] = gain * (0.299 * red + 0.587 * green + 0.114 * blue)
def solve(image, gain, out):
    k.forall(out.size)(image, gain, out)
""",
    ),
    rewritten(
        "Multiply the tiles with wmma::mma_sync",
        "tensor-cores",
        """import cupy as cp
k = cp.RawKernel('''#include <cuda_fp16.h>
extern "C" __global__ void k(const half* a, const half* b, float* out, int k, int n) {
    int row = blockIdx.y, col = blockIdx.x * 16 + threadIdx.x;
    float sum = 0;
    for (int j = 0; j < k; j++) sum += (float)a[row * k + j] * (float)b[j * n + col];
    out[row * n + col] = sum;
}''', "k")
def solve(a, b, out):
    (m, inner), n = a.shape, b.shape[1]
    k((n // 16, m), (16,), (a, b, out, cp.int32(inner), cp.int32(n)))
""",
    ),
]
