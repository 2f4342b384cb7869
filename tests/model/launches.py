"""Profiles of small CUDA C++ kernels, through the real compiler and assembler."""

import numpy as np

from tests.device.virtual.bench import Bench, marked_lines
from warpgrade.device.virtual.backend import VirtualBackend
from warpgrade.protocol.control import Configure
from warpgrade.protocol.ledger import Entry

PRELUDE = "int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;"


def source_of(body, attribute="", header=""):
    return (
        f'{header}extern "C" __global__ void {attribute} k(float* x, float* y, int* c, int n) {{\n'
        f"{PRELUDE}\n{body}\n}}"
    )


def profile_of(
    body, grid=1, block=32, *, n=0, size=2**16, card="a100", attribute="", header="", **options
):
    """Profile a kernel of float arrays x and y and an int array c, all zeros, and the int n."""
    bench = Bench()
    bench.backend = VirtualBackend(card)
    bench.execute = bench.backend.execute
    arrays = [bench.zeros(size, dtype) for dtype in (np.float32, np.float32, np.int32)]
    bench.backend.configure(Configure(checks=False, counters=True))
    bench.launch(source_of(body, attribute, header), grid, block, *arrays, n, **options)
    assert not bench.backend.take_findings()
    return bench.backend.last_cost().profile


def marked_line(body):
    (line,) = marked_lines(source_of(body))
    return line


def as_entry(profile, kernel="k"):
    return Entry("launch", kernel=kernel, profile=profile, modelled_end=profile.modelled_seconds)
