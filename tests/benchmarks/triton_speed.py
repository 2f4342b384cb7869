"""How fast Triton's kernels run and are graded.

    python -m tests.benchmarks.triton_speed [--rounds N]

Two kernels run under `warpgrade run`, with every check on, and under Triton's own interpreter.
Each time is the least wall time of some launches after the first, with the wait for the result.
Exits 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.grading import grade_command, peak_memory, seconds_for
from tests.runner.triton_outside import bare_command, interpreting
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.languages.triton import TRITON
from warpgrade.toolchains.triton import Environment

LEAST_GAIN = 8
MAX_TIME_RATIO = 2
MAX_MEMORY_BYTES = 3 * 2**30

KERNELS = """
import json, sys, time
import torch, triton
import triton.language as tl

@triton.jit
def matmul(a, b, out, n, SIDE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * SIDE + tl.arange(0, SIDE)[:, None]
    cols = tl.program_id(1) * SIDE + tl.arange(0, SIDE)[None, :]
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, n, DEPTH):
        k = start + tl.arange(0, DEPTH)
        left = tl.load(a + rows * n + k[None, :], (rows < n) & (k[None, :] < n), 0.0)
        right = tl.load(b + k[:, None] * n + cols, (k[:, None] < n) & (cols < n), 0.0)
        total += tl.dot(left, right)
    tl.store(out + rows * n + cols, total, (rows < n) & (cols < n))

@triton.jit
def softmax(x, out, n, BLOCK: tl.constexpr):
    j = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * n + j, j < n, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * n + j, powers / tl.sum(powers), j < n)

def timed(kernel, out, expected, *arguments):
    times = []
    for _ in range(1 + int(sys.argv[2])):
        start = time.perf_counter()
        kernel(*arguments)
        found = out.cpu()
        times.append(time.perf_counter() - start)
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)
    return {"first": times[0], "later": min(times[1:])}

device, (a, b), x = sys.argv[1], torch.randn(2, 256, 256).half(), torch.randn(256, 1000)
product, shares = torch.empty(256, 256, device=device), torch.empty(x.shape, device=device)
print(json.dumps({
    "256^3 float16 matmul": timed(
        matmul[4, 4], product, a.float() @ b.float(),
        a.to(device), b.to(device), product, 256, 64, 32,
    ),
    "softmax of 256 x 1,000": timed(
        softmax[(256,)], shares, x.softmax(1), x.to(device), shares, 1000, 1024
    ),
}))
"""
BARE_COMPILE = """
import runpy, sys
import torch, triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import compiler
# Stop at PTX, as Warpgrade does: Triton's own assembler is not installed.
compiler.get_ptxas_version = lambda arch: ""
compiler.CUDABackend.make_cubin = lambda *arguments: b""
kernel = runpy.run_path(sys.argv[1])["add"]
signature = dict(a="*fp32", b="*fp32", out="*fp32", n="i32", BLOCK="constexpr")
source = triton.compiler.ASTSource(kernel, signature, dict(BLOCK=1024))
compiled = triton.compile(source, GPUTarget("cuda", 80, 32), dict(ptx_version=88))
assert ".entry" in compiled.asm["ptx"]
"""


def gains(environment, folder, rounds):
    (program := folder / "kernels.py").write_text(KERNELS)
    run = [sys.executable, "-m", "warpgrade", "run", "--device", "virtual", program]
    ours = json.loads(subprocess.check_output([*run, "cuda", str(rounds)], stderr=subprocess.PIPE))
    interpreter = bare_command(environment, program, "cpu", rounds)
    theirs = json.loads(subprocess.check_output(interpreter, env=interpreting()))
    for name, times in ours.items():
        own, other = times["later"], theirs[name]["later"]
        print(
            f"{name}: interpreter {1e3 * other:.0f} ms, virtual GPU {1e3 * own:.1f} ms: "
            f"{other / own:.1f} times as fast. The first launch, which compiles, takes "
            f"{1e3 * times['first']:.0f} ms against {1e3 * theirs[name]['first']:.0f}."
        )
        yield other / own


def grading_meets_targets(environment, folder, rounds):
    """Medians of runs taken in turns. Each round's file is new, so no cache can know it."""
    exercise = find_exercise("vector-add")
    source = (exercise.solutions / TRITON.sample_solution).read_text()
    (compiler := folder / "bare.py").write_text(BARE_COMPILE)
    edited, pairs = folder / "mine.py", []
    command = grade_command("vector-add", edited, "local")
    for _ in range(rounds + 1):
        edited.write_text(source.replace("i < n", f"(i < n) & (n != {time.time_ns() % 2**31})"))
        pairs.append(
            (seconds_for(bare_command(environment, compiler, edited)), seconds_for(command))
        )
    bare, graded = (statistics.median(column) for column in zip(*pairs[1:], strict=True))
    peak = peak_memory(exercise, edited, folder)
    print(
        f"bare import and compile {bare:.2f} s, grading {graded:.2f} s: {graded / bare:.2f} times, "
        f"in {peak / 2**30:.2f} GiB"
    )
    return graded / bare <= MAX_TIME_RATIO and peak <= MAX_MEMORY_BYTES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds, environment = parser.parse_args().rounds, Environment.installed()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"TRITON_CACHE_DIR": folder, "TRITON_DEFAULT_FP_FUSION": "1"}
        is_fast = min(gains(environment, Path(folder), rounds)) >= LEAST_GAIN
        sys.exit(not (grading_meets_targets(environment, Path(folder), rounds) and is_fast))


if __name__ == "__main__":
    main()
