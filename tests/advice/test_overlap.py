import pytest

from warpgrade.advice import advise
from warpgrade.device.context import Context
from warpgrade.device.virtual.backend import VirtualBackend
from warpgrade.protocol import commands as cmd

SIZE = 2**18


def advice(*, devices, blocking, pinned=True):
    """Two chunks go in and come out, each on a stream of its own."""
    session = Context(VirtualBackend(devices=devices))
    for stream in (1, 2):
        device = stream % devices
        session.execute(cmd.CreateStream(stream, device=device))
        at = session.execute(cmd.Allocate(SIZE, device))
        session.execute(cmd.Upload(at, bytes([stream]) * SIZE, stream, pinned, blocking))
        session.execute(cmd.Fill(at, bytes([stream + 5]), SIZE, stream))
        session.execute(cmd.Download(at, SIZE, stream, pinned, blocking))
    return advise(session.read_ledger().entries)


@pytest.mark.parametrize("devices, words", [(1, "the bus can do both"), (2, "two devices")])
def test_only_work_that_takes_turns_is_told_to_overlap(devices, words):
    (finding,) = advice(devices=devices, blocking=True)
    assert (finding.kind, words in finding.message) == ("no-overlap", True)
    assert advice(devices=devices, blocking=False) == ()


def test_copies_of_pageable_memory_are_told_to_pin_it_first():
    found = advice(devices=1, blocking=True, pinned=False)
    assert {finding.kind for finding in found} == {"pageable-copy"}
