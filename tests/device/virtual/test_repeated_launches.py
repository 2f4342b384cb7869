"""What is kept from one launch for the next never changes a result."""

import dataclasses

import numpy as np
import pytest

from tests.device.virtual.bench import HOST_LINE, Bench
from warpgrade.protocol import commands as cmd

FILL = """
extern "C" __global__ void fill(int* out, int value) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = value + 100 * gridDim.x + blockDim.x;
}"""
KEEP = """
extern "C" __global__ void keep(int* out, int writes) {
    __shared__ int tile[32];
    if (writes) tile[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[31 - threadIdx.x];
}"""
SHIFT = """
extern "C" __global__ void shift(int* from, int* to) {
    to[blockIdx.x] = from[(blockIdx.x + 1) % 4];
}"""
GATHER = """
extern "C" __global__ void gather(const int* a, const int* at, int* out) {
    out[threadIdx.x] = a[at[threadIdx.x]];
}"""


def test_each_launch_has_its_own_arguments_and_shape():
    bench = Bench()
    module = bench.load(FILL)
    for value, (grid, block) in enumerate(2 * [(1, 32), (1, 32), (2, 32), (1, 64)]):
        out = bench.empty(grid * block)
        bench.launch(module, grid, block, out, value)
        assert set(bench.get(out)) == {value + 100 * grid + block}
    assert bench.findings() == []


def test_shared_memory_starts_unwritten_each_time():
    bench = Bench()
    module, out = bench.load(KEEP), bench.empty(32)
    for writes, kinds in 2 * [(1, []), (0, ["uninitialized"])]:
        bench.launch(module, 1, 32, out, writes)
        bench.get(out)
        assert [finding.kind for finding in bench.findings()] == kinds


def test_a_race_depends_on_the_arrays_of_its_own_launch():
    bench = Bench()
    module, a, b = bench.load(SHIFT), bench.put(np.arange(4, dtype=np.int32)), bench.zeros(4)
    for target, kinds in 2 * [(b, []), (a, ["race"])]:
        bench.launch(module, 4, 1, a, target)
        assert [finding.kind for finding in bench.findings()] == kinds


def test_the_same_launch_finds_that_its_array_has_been_freed():
    bench = Bench()
    module, out = bench.load(FILL), bench.empty(32)
    bench.launch(module, 1, 32, out, 0)
    bench.execute(cmd.Free(out.address))
    bench.launch(module, 1, 32, out, 0)
    assert [finding.kind for finding in bench.findings()] == ["out-of-bounds"]


def test_a_launch_is_held_to_its_own_limits():
    bench = Bench()
    module, out = bench.load(FILL), bench.empty(32)
    bench.launch(module, 1, 32, out, 0, shared_bytes=60_000, shared_limit=60_000)
    with pytest.raises(cmd.DeviceError, match="opts in"):
        bench.launch(module, 1, 32, out, 0, shared_bytes=60_000)


def test_a_profile_is_shared_only_by_launches_that_would_make_the_same():
    def profiles(forgets):
        bench = Bench(counters=True)
        module, a, out = bench.load(GATHER), bench.zeros(1024), bench.empty(32)
        places = {step: bench.put(step * np.arange(32, dtype=np.int32)) for step in (1, 32)}
        for step, line in [(1, 1), (1, 1), (1, 1), (32, 1), (32, 1), (32, 1), (32, 2), (1, 1)]:
            if forgets:
                bench.backend._profiles.forget()
            origin = dataclasses.replace(HOST_LINE, line=line)
            bench.launch(module, 1, 32, a, places[step], out, origin=origin)
            yield bench.backend.last_cost().profile

    shared = list(profiles(forgets=False))
    assert shared == list(profiles(forgets=True))
    assert shared[1] is shared[2]
