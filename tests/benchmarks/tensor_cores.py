"""How fast the virtual GPU multiplies float16 matrices with `ldmatrix` and `mma.sync`.

    python -m tests.benchmarks.tensor_cores [--size N]

Two solutions of the exercise `tensor-cores` run in both of their builds, with the detectors on.
Times are the least processor time of five launches.
"""

import argparse
import struct
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.device.virtual.bench import Bench
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.control import Configure
from warpgrade.runner.frontends.cuda.build import Builder
from warpgrade.runner.student import StudentCode

SOLUTIONS = Path(__file__).parents[2] / "solutions/tensor-cores"
BLOCKS = {"good_mma.cu": (128, 1, 1), "good_cuda.cu": (32, 2, 2)}
TILE = 64


def seconds(unit, block, size, settings):
    bench = Bench()
    module = bench.execute(cmd.LoadModule(unit.ptx, unit.checked_ptx))
    (kernel,), times = module.kernels, []
    a, b = np.random.default_rng(0).integers(-4, 5, (2, size, size)).astype(np.float16)
    arrays = bench.put(a), bench.put(b), bench.empty(a.shape, np.float32)
    packed = struct.pack("<3Q3i", *(each.address for each in arrays), size, size, size)
    bench.backend.configure(settings)
    for _ in range(5):
        start = time.process_time()
        bench.start(module, kernel, (size // TILE,) * 2, block, packed)
        times.append(time.process_time() - start)
    assert np.array_equal(bench.get(arrays[2]), a.astype(np.float32) @ b.astype(np.float32))
    assert not bench.findings()
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256, help=f"a multiple of {TILE}")
    size = parser.parse_args().size
    for name, block in BLOCKS.items():
        with tempfile.TemporaryDirectory() as folder:
            builder = Builder(StudentCode(), Path(folder), checked=True)
            (unit,) = builder.build([SOLUTIONS / name]).units
        plain, checked = (seconds(unit, block, size, Configure(plain=it)) for it in (True, False))
        print(f"{name:14}plain {1e3 * plain:7.1f} ms  checked {1e3 * checked:7.1f} ms")


if __name__ == "__main__":
    main()
