import argparse
import os
import runpy
import struct
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks import virtual_gpu
from tests.benchmarks.virtual_gpu.rivals import oclgrind_seconds, simulator_seconds
from tests.benchmarks.virtual_gpu.workloads import WORKLOADS
from warpgrade.device.virtual.backend import VirtualBackend
from warpgrade.protocol.commands import Launch, LoadModule
from warpgrade.protocol.control import Configure
from warpgrade.runner import hooks
from warpgrade.runner.frontends.cuda.build import Builder
from warpgrade.runner.student import StudentCode

CHECKING, PROFILING = Configure(), Configure(counters=True)
ROUNDS = 5


class Stopwatch:
    """A device that adds up the processor time of its launches."""

    def __init__(self):
        self.backend, self.seconds = VirtualBackend(), 0.0

    def execute(self, command):
        start = time.process_time()
        reply = self.backend.execute(command)
        if isinstance(command, Launch):
            self.seconds += time.process_time() - start
        return reply


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class Subject:
    def __init__(self, device, workload):
        import numba

        self.device, self.workload = device, workload
        self.is_cpp = workload.source.suffix == ".cu"
        self.solve = self._built() if self.is_cpp else runpy.run_path(str(workload.source))["solve"]
        self.loop = numba.njit(workload.loop)

    def _built(self):
        """A launcher for the one kernel of a `.cu` file, which takes the arrays and their side."""
        with tempfile.TemporaryDirectory() as folder:
            builder = Builder(StudentCode(), Path(folder), checked=True)
            (unit,) = builder.build([self.workload.source]).units
        module = self.device.execute(LoadModule(unit.ptx, unit.checked_ptx))

        def solve(*arrays):
            threads, block = self.workload.launch(size := len(arrays[0]))
            grid = tuple(count // side for count, side in zip(threads, block, strict=True))
            addresses = (array.__cuda_array_interface__["data"][0] for array in arrays)
            packed = struct.pack(f"{len(arrays)}Qi", *addresses, size)
            self.device.execute(Launch(module.handle, *module.kernels, grid, block, packed))

        return solve

    def on_cpu(self, size):
        arrays = self.workload.arguments(size)
        self.loop(*arrays)
        arrays[-1][:] = 0
        start = time.process_time()
        self.loop(*arrays)
        return time.process_time() - start, arrays[-1]

    def on_virtual_gpu(self, size, settings, expected=None):
        from numba import cuda

        self.device.backend.configure(settings)
        arrays = [cuda.to_device(array) for array in self.workload.arguments(size)]
        self.device.seconds = 0.0
        self.solve(*arrays)
        assert not self.device.backend.take_findings()
        if expected is not None:
            np.testing.assert_allclose(arrays[-1].copy_to_host(), expected, rtol=1e-3)
        return self.device.seconds


def report(name, value, least=0.0, most=float("inf")):
    target = f"at least {least:,}" if least else f"at most {most}" if most < 1e9 else ""
    met = least <= value <= most
    print(f"  {name:<44}{value:>12,.2f}  {target}{'' if met else '  MISSED'}")
    return met


def measure(subject, small, rivals):
    workload = subject.workload
    rival_size = workload.rival_size // (3 if workload.power > 1 else 32) ** small
    size = workload.rival_size if small else workload.size
    tenth = round(size / 10 ** (1 / workload.power))
    rounds = []
    for _ in range(2 if small else ROUNDS):
        loop, expected = subject.on_cpu(size)
        both = [subject.on_virtual_gpu(size, each, expected) for each in (CHECKING, PROFILING)]
        smaller = [subject.on_virtual_gpu(each, CHECKING) for each in (tenth, rival_size)]
        rounds.append((loop, *both, *smaller))
    loop, checking, profiling, checking_tenth, checking_rival = np.min(rounds, axis=0)

    aims = workload.name == "matmul"
    print(f"{workload.name}: {1e3 * checking:.1f} ms checked, {1e3 * profiling:.1f} ms profiled")
    met = [
        report("checking, in times the CPU loop", checking / loop, most=workload.most),
        report("profiling too, in times the CPU loop", profiling / loop, most=4 if aims else 1e9),
        report("time for ten times the work", checking / checking_tenth, most=12),
    ]
    if rivals and workload.suits_simulator:
        simulator = simulator_seconds(workload, rival_size) / checking_rival
        met.append(report("times as fast as Numba's simulator", simulator, least=2000 * aims))
    if rivals:
        report("times as fast as Oclgrind", oclgrind_seconds(workload, rival_size) / checking_rival)
    return met


def shadow_bytes_per_byte(device, elements):
    """Measure the worst case: a profiled kernel on a stream updates a whole array, out of order."""
    from numba import cuda

    @cuda.jit
    def double(x):
        x[cuda.grid(1) ^ 1] *= 2

    device.backend.configure(PROFILING)
    stream, host = cuda.stream(), np.ones(elements, np.float32)
    double[1, 256, stream](cuda.to_device(host[:256]))
    before = resident_bytes()
    array = cuda.to_device(host)
    double[elements // 256, 256, stream](array)
    return (resident_bytes() - before) / host.nbytes - 1


def main():
    parser = argparse.ArgumentParser(description=virtual_gpu.__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--alone", action="store_true", help="leave out the simulator and Oclgrind")
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    device, met = Stopwatch(), []
    with tempfile.TemporaryDirectory() as cache:
        hooks.install(device, StudentCode(), Path(cache).joinpath)
        for workload in WORKLOADS:
            if workload.name in options.names or not options.names:
                met += measure(Subject(device, workload), options.small, not options.alone)
        if not options.names:
            shadows = shadow_bytes_per_byte(device, 2**20 if options.small else 2**24)
            print("memory")
            met.append(report("bytes of shadow for each byte of memory", shadows, most=8))
    return 0 if options.small or all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
