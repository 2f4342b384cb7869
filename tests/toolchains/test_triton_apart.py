"""PyTorch loads without NVIDIA's libraries, and changes no other language's compiler."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import sys
from warpgrade.runner.preload import compile_sample, forwarder

forwarder()
if sys.argv[1:]:
    import torch
from cuda.pathfinder import load_nvidia_dynamic_lib
from numba import cuda, types

def halve(a):
    a[0] = cuda.fp16.hsin(a[0]) / a[1]

print(*(load_nvidia_dynamic_lib(name).abs_path for name in ("nvrtc", "nvJitLink", "nvvm")))
# Numba's float16 functions are C++, which NVRTC compiles.
kernel = (halve, (types.float16[::1],))
for part in cuda.compile_all(*kernel, device=False, abi="numba", cc=(8, 0), output="ptx")[0]:
    print(getattr(part, "code", part))
print(compile_sample("cupy").decode())
"""


@pytest.mark.slow
def test_numba_and_cupy_make_the_same_ptx_after_importing_torch(triton_environment):
    def compiled(*arguments):
        command = [sys.executable, "-c", PROGRAM, *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    alone = compiled()
    assert alone.count("Cuda compilation tools, release") >= 3
    assert compiled("torch") == alone


@pytest.mark.slow
def test_torch_loads_with_every_symbol_bound_at_once_as_on_arm(triton_environment):
    variables = os.environ | {"LD_BIND_NOW": "1", "PYTHONPATH": str(triton_environment.packages)}
    subprocess.run([sys.executable, "-c", "import torch"], env=variables, check=True)
