"""The frontend for `.cu` files: `build` compiles a program, and `program` runs it.

It runs in a process of its own, linked with the runtime in `toolchains/cuda/runtime`, which sends
its CUDA calls and its crashes here. So a crash cannot take the runner with it.
"""

import tempfile
from pathlib import Path

from warpgrade.runner.frontends.cuda.build import Builder
from warpgrade.runner.frontends.cuda.readiness import prepare as prepare
from warpgrade.runner.frontends.cuda.solve import load as load
from warpgrade.runner.student import StudentCode

_SAMPLE = """
#include <vector>
__global__ void sine(float* x) { x[threadIdx.x] = sinf(x[threadIdx.x]); }
int main() { sine<<<1, 1>>>(std::vector<float>(1).data()); }
"""


def compile_sample() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "sample.cu")
        source.write_text(_SAMPLE)
        return Builder(StudentCode(), Path(folder)).build([source]).units[0].ptx
