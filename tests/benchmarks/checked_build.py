"""How much slower the checked build of C++ runs than the optimised one.

    python -m tests.benchmarks.checked_build [--size N] [--target RATIO]

Two matrix products are compiled as a `.cu` file and as a raw kernel, and both builds of each run on
the virtual GPU with the detectors on. Times are the least processor time of three launches. Exits 1
if a ratio of the tiled product is over the target.
"""

import argparse
import struct
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.device.virtual.bench import Bench, compiled
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.control import Configure
from warpgrade.runner.cpp.nvrtc_checks import with_checks
from warpgrade.runner.frontends.cuda.build import Builder
from warpgrade.runner.student import StudentCode

SOURCE = """
extern "C" __global__ void tiled(const float* a, const float* b, float* out, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
        right[y][x] = col < n && start + y < n ? b[(start + y) * n + col] : 0;
        __syncthreads();
        for (int i = 0; i < 16; i++) sum += left[y][i] * right[i][x];
        __syncthreads();
    }
    if (row < n && col < n) out[row * n + col] = sum;
}

extern "C" __global__ void in_registers(const float* a, const float* b, float* out, int n) {
    __shared__ float left[64][16], right[16][64];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 64, col = blockIdx.x * 64;
    float sums[4][4] = {};
    for (int start = 0; start < n; start += 16) {
        for (int r = 0; r < 4; r++) {
            left[16 * r + y][x] = a[(row + 16 * r + y) * n + start + x];
            right[y][16 * r + x] = b[(start + y) * n + col + 16 * r + x];
        }
        __syncthreads();
        for (int i = 0; i < 16; i++)
            for (int r = 0; r < 4; r++)
                for (int c = 0; c < 4; c++)
                    sums[r][c] += left[16 * r + y][i] * right[i][16 * c + x];
        __syncthreads();
    }
    for (int r = 0; r < 4; r++)
        for (int c = 0; c < 4; c++) out[(row + 16 * r + y) * n + col + 16 * c + x] = sums[r][c];
}

int main() {}
"""
TILES = {"tiled": 16, "in_registers": 64}


def builds(folder):
    """Each compiler's optimised and checked PTX."""
    (path := folder / "matmul.cu").write_text(SOURCE)
    code = StudentCode()
    (unit,) = Builder(code, folder, checked=True).build([path]).units
    yield ".cu file", unit.ptx, unit.checked_ptx
    raw = f'#line 1 "{path}"\n' + SOURCE.replace("int main() {}", "")
    yield "raw kernel", compiled(raw), with_checks(compiled(raw, debug=True).decode(), code)


def seconds(ptx, checked_ptx, kernel, size):
    """Those of the optimised build, and of the checked one."""
    assert checked_ptx
    bench = Bench()
    module = bench.execute(cmd.LoadModule(ptx, checked_ptx))
    matrix = np.random.default_rng(0).integers(0, 4, (size, size)).astype(np.float32)
    given, blocks = bench.put(matrix), size // TILES[kernel]
    for plain in (True, False):
        bench.backend.configure(Configure(plain=plain))
        out, times = bench.empty(matrix.shape, np.float32), []
        packed = struct.pack("<3Qi", given.address, given.address, out.address, size)
        for _ in range(3):
            start = time.process_time()
            bench.start(module, kernel, (blocks, blocks), (16, 16), packed)
            times.append(time.process_time() - start)
        assert np.array_equal(bench.get(out), matrix @ matrix)
        assert not bench.findings()
        yield min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=512, help="a multiple of 64")
    parser.add_argument("--target", type=float, default=5)
    options, missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as folder:
        for name, ptx, checked_ptx in builds(Path(folder)):
            for kernel in TILES:
                plain, checked = seconds(ptx, checked_ptx, kernel, options.size)
                ratio = checked / plain
                missed |= kernel == "tiled" and ratio > options.target
                print(
                    f"{name:11}{kernel:13}{plain:7.3f} s  checked {checked:7.3f} s  {ratio:5.1f}x"
                )
    return missed


if __name__ == "__main__":
    sys.exit(main())
