"""An autotuner's trial is run and checked, but leaves nothing behind."""

import struct

import numpy as np
import pytest

from tests.device.virtual.bench import compiled
from warpgrade.device.context import Context
from warpgrade.device.virtual.backend import VirtualBackend
from warpgrade.protocol import commands as cmd

ADD = 'extern "C" __global__ void add(int* a) { a[threadIdx.x] += 1; }'
WORDS = 32


class Program:
    def __init__(self):
        self.context = Context(VirtualBackend())
        self.run = self.context.execute
        self.module = self.run(cmd.LoadModule(compiled(ADD)))
        self.array = self.context.execute_for_judge(cmd.Allocate(4 * WORDS))
        self.context.execute_for_judge(cmd.Upload(self.array, bytes(4 * WORDS)))
        self.context.read_ledger()

    def add(self, address=None, threads=WORDS):
        address = address or self.array
        name = cmd.ArrayName("a", address, 4, (WORDS,), (4,), parameter=0)
        shape = (1, 1, 1), (threads, 1, 1)
        packed = struct.pack("Q", address)
        self.run(cmd.Launch(self.module.handle, "add", *shape, packed, arrays=(name,)))

    def values(self):
        data = self.context.execute_for_judge(cmd.Download(self.array, 4 * WORDS))
        return set(np.frombuffer(data, np.int32))


@pytest.fixture
def program():
    return Program()


def test_it_is_undone_and_is_in_neither_the_ledger_nor_the_replay(program):
    program.context.start_recording()
    program.run(cmd.StartTrial())
    scratch = program.run(cmd.Allocate(2**20))
    program.run(cmd.Fill(program.array, b"\7", 4 * WORDS))
    program.add()
    program.run(cmd.Free(scratch))
    assert program.run(cmd.EndTrial()) == ("a",)
    assert program.values() == {0}
    program.add()
    program.context.stop_recording()
    ledger = program.context.read_ledger()
    assert [entry.kind for entry in ledger.entries] == ["launch"]
    assert (ledger.peak_bytes, ledger.tried) == (4 * WORDS, (ledger.entries[0].digest,))
    program.context.replay(())
    assert program.values() == {1}


def test_later_calls_still_know_that_the_kernel_was_autotuned(program):
    program.add()
    program.run(cmd.StartTrial())
    program.add()
    program.run(cmd.EndTrial())
    assert [launch.autotuned for launch in program.context.read_ledger().launches] == [False]
    program.add()
    assert [launch.autotuned for launch in program.context.read_ledger().launches] == [True]


def test_its_faults_are_found(program):
    program.run(cmd.StartTrial())
    program.add(threads=WORDS + 1)
    program.run(cmd.EndTrial())
    assert [finding.kind for finding in program.context.read_ledger().findings] == ["out-of-bounds"]


def test_its_results_cannot_be_downloaded(program):
    program.run(cmd.StartTrial())
    program.add()
    with pytest.raises(cmd.DeviceError, match="being tuned"):
        program.run(cmd.Download(program.array, 4))


def test_one_that_is_left_open_ends_before_the_judge_reads(program):
    program.run(cmd.StartTrial())
    program.add()
    assert program.values() == {0}


def test_memory_that_outlasts_it_is_counted_and_unwritten(program):
    program.run(cmd.StartTrial())
    kept = program.run(cmd.Allocate(4 * WORDS))
    program.run(cmd.Fill(kept, b"\0", 4 * WORDS))
    program.run(cmd.EndTrial())
    program.add(kept)
    program.run(cmd.Download(kept, 4))
    ledger = program.context.read_ledger()
    assert (ledger.entries[0].kind, ledger.peak_bytes) == ("allocate", 8 * WORDS)
    assert [finding.kind for finding in ledger.findings] == ["uninitialized"]


def test_a_modules_variable_cannot_be_freed_from_under_it(program):
    module = program.run(cmd.LoadModule(compiled(f"__device__ int total; {ADD}")))
    program.run(cmd.StartTrial())
    with pytest.raises(cmd.DeviceError, match="cannot be freed"):
        program.run(cmd.Free(module.variables["total"].address))
    assert program.run(cmd.EndTrial()) == ()


def test_the_host_may_ask_about_more_bytes_than_there_are(program):
    assert program.run(cmd.FindPendingUse(program.array, 2**64, is_write=True)) is None
