import struct

import pytest

from tests.device.cuda.programs import launch, ptx_of
from warpgrade.protocol import commands as cmd
from warpgrade.protocol import control
from warpgrade.protocol.commands import DeviceError


def record(card, commands):
    card.judge(control.StartRecording())
    for command in commands:
        card.run(command)
    card.judge(control.StopRecording())


def test_a_replay_starts_from_saved_memory_reset_variables_and_poisoned_scratch(card):
    module, kept = card.run(cmd.LoadModule(ptx_of())), card.run(cmd.Allocate(12))
    card.run(cmd.Fill(kept, b"\0", 12))
    card.judge(control.StartRecording())
    scratch = card.run(cmd.Allocate(4))
    card.run(cmd.Copy(kept + 4, scratch, 4))
    card.run(launch(module, "count", "Q", scratch))
    card.run(cmd.Copy(kept, scratch, 4))
    card.judge(control.StopRecording())
    for replay in (control.Replay(()), control.TimeReplay(), control.TimeReplay()):
        card.judge(cmd.Fill(kept, b"\1", 12))
        card.judge(replay)
        assert struct.unpack("3i", card.judge(cmd.Download(kept, 12))) == (6, -1, 0)


def test_time_grows_with_the_work_and_leaves_out_the_delay(card):
    size = 2**24
    source, target = card.run(cmd.Allocate(size)), card.run(cmd.Allocate(size))
    seconds = []
    for copies in (0, 2, 8):
        record(card, [cmd.Copy(target, source, size)] * copies)
        seconds.append(min(card.judge(control.TimeReplay()) for _ in range(3)))
    assert seconds[0] == 0
    assert 1.5 < seconds[2] / seconds[1] < 6
    record(card, [cmd.Fill(target, b"\0", 4)])
    assert 0 < min(card.judge(control.TimeReplay()) for _ in range(3)) < 0.0005


def test_a_fault_that_only_the_timed_input_causes_is_a_finding(card):
    source = 'extern "C" __global__ void chase(int** pointer) { **pointer = 0; }'
    module, cell = card.run(cmd.LoadModule(ptx_of(source))), card.run(cmd.Allocate(16))
    card.run(cmd.Upload(cell, struct.pack("Q", cell + 8)))
    record(card, [launch(module, "chase", "Q", cell)])
    with pytest.raises(DeviceError):
        card.judge(control.TimeReplay((cmd.Upload(cell, struct.pack("Q", cell + 2**40)),)))
    assert [found.kind for found in card.judge(control.ReadLedger()).findings] == ["out-of-bounds"]


def test_work_is_queued_behind_the_delay_in_bounded_batches(
    card_log, forwarded_sandbox, open_device
):
    card = open_device(forwarded_sandbox)
    module, block = card.run(cmd.LoadModule(ptx_of())), card.run(cmd.Allocate(8))
    card.run(cmd.CreateStream(1))
    record(
        card,
        [
            cmd.Upload(block + 4, b"sent"),
            cmd.Synchronize(),
            launch(module, "say", "q", 1),
            *[launch(module, "store", "Q", block, stream=1)] * 298,
            cmd.Download(block, 8),
        ],
    )
    card_log.write_text("")
    card.judge(control.TimeReplay())
    before, first, second = card_log.read_text().split("Launch delay\n")
    assert before.splitlines()[-2:] == ["Allocate", "Fill"]  # The buffer that flushes L2.
    assert first.partition("Synchronize")[0].splitlines() == [
        *["RecordEvent", "Upload pinned", "Launch say"],
        *["Launch store"] * 254,
        "RecordEvent",
    ]
    assert second.partition("Synchronize")[0].splitlines() == [
        "RecordEvent",
        *["Launch store"] * 44,
        *["Download pinned", "RecordEvent"],
    ]
    assert card.judge(cmd.Download(block + 4, 4)) == b"sent"
    assert card.process.stop().output == ""
