import mmap
import struct

import numpy as np
import pytest

from tests.device.cuda.programs import HERE, launch, ptx_of
from warpgrade.protocol import ChannelClosed, control
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError
from warpgrade.sandbox import choose


def refusal(card, command):
    with pytest.raises(DeviceError) as caught:
        card.run(command)
    return caught.value.code.removeprefix("CUDA_ERROR_")


def test_with_no_card_opening_gives_the_reason_and_the_remedy(open_device, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    with pytest.raises(DeviceError, match=r"No CUDA card works here: .+--device virtual") as caught:
        open_device(choose("local"))
    assert caught.value.code == "CUDA_ERROR_NO_DEVICE"


def test_managed_allocations_have_pages_of_their_own(card):
    addresses = sorted(card.run(cmd.Allocate(16, managed=True)) for _ in range(3))
    assert [address % mmap.PAGESIZE for address in addresses] == [0, 0, 0]
    assert min(np.diff(addresses)) >= 2 * mmap.PAGESIZE
    for address in addresses:
        card.run(cmd.Free(address))


def test_memory_starts_poisoned_and_holds_what_is_put_in_it(card):
    assert (card.info.kind, card.info.attributes["WARP_SIZE"]) == ("cuda", 32)
    assert 0 < card.info.free_bytes <= card.info.total_bytes
    used = card.run(cmd.Allocate(16))
    card.run(cmd.Upload(used, b"an old answer..."))
    card.run(cmd.Free(used))
    block = card.run(cmd.Allocate(16))
    assert card.run(cmd.Download(block, 16)) == b"\xff" * 16
    card.run(cmd.Upload(block, b"abc"))
    card.run(cmd.Copy(block + 3, block, 2))
    card.run(cmd.Fill(block + 5, b".", 1))
    card.run(cmd.Fill(block + 6, b"xy", 1))
    card.run(cmd.Fill(block + 8, b"1234", 2))
    assert card.run(cmd.Download(block, 16)) == b"abcab.xy12341234"


def test_kernels_get_their_arguments_variables_and_shared_memory_and_can_print(card):
    module = card.run(cmd.LoadModule(ptx_of()))
    x = np.arange(100, dtype=np.float32)
    source, out = card.run(cmd.Allocate(x.nbytes)), card.run(cmd.Allocate(x.nbytes))
    card.run(cmd.Upload(source, x.tobytes()))
    card.run(cmd.Upload(module.variables["gain"].address, struct.pack("f", 2.5)))
    for cooperative in (False, True):
        card.run(cmd.Fill(out, b"\0", x.nbytes))
        shape = {"grid": 2, "block": 64, "cooperative": cooperative}
        assert card.run(launch(module, "scale", "QQi", out, source, 100, **shape)) == ""
        assert card.run(cmd.Download(out, x.nbytes)) == (x * 2.5).tobytes()
    opted_in = {"shared_bytes": 2**16, "shared_limit": 2**16}
    card.run(launch(module, "last_word", "Qi", out, 2**14, **opted_in))
    assert card.run(cmd.Download(out, 4)) == struct.pack("i", 7)
    assert card.run(launch(module, "say", "q", -3)) == "n is -3\n"
    assert 0 < card.run(cmd.DescribeKernel(module.handle, "scale")).registers < 32
    assert card.judge(control.ReadLedger()).findings == ()


def test_streams_and_events(card):
    block = card.run(cmd.Allocate(2**20))
    card.run(cmd.CreateStream(1, blocking=False))
    card.run(cmd.RecordEvent(1, stream=1))
    card.run(cmd.Fill(block, b"\0", 2**20, stream=1))
    card.run(cmd.RecordEvent(2, stream=1))
    card.run(cmd.RecordEvent(3, timed=False))
    card.run(cmd.WaitEvent(2))
    card.run(cmd.Synchronize(event=3))
    assert card.run(cmd.Elapsed(1, 2)) > 0
    assert refusal(card, cmd.Elapsed(1, 3)) == "INVALID_HANDLE"


def test_what_the_runner_makes_up_is_refused_before_the_driver_sees_it(card):
    module = card.run(cmd.LoadModule(ptx_of()))
    block, freed = card.run(cmd.Allocate(64)), card.run(cmd.Allocate(64))
    card.run(cmd.Free(freed))
    refused = {
        "INVALID_VALUE": [
            cmd.Allocate(0),
            cmd.Allocate(-1),
            cmd.Free(freed),
            cmd.Free(block + 8),
            cmd.Free(module.variables["calls"].address),
            cmd.Upload(block + 1, bytes(64)),
            cmd.Upload(-8, b"x"),
            cmd.Download(freed, 1),
            cmd.Download(block, -1),
            cmd.Download(block, 2**63),
            cmd.Copy(block, block + 32, 33),
            cmd.Copy(block + 32, block, 33),
            cmd.Fill(block, b"1234", 17),
            cmd.Fill(block, b"1", -1),
            cmd.Fill(block, b"123", 1),
            cmd.Fill(block, b"", 1),
            cmd.Fill(block + 1, b"12", 1),
            launch(module, "store"),
            launch(module, "store", "QQ", block, block),
            launch(module, "store", "Q", block, grid=-1),
            launch(module, "store", "Q", block, shared_bytes=2**40),
        ],
        "INVALID_HANDLE": [
            cmd.UnloadModule(99),
            cmd.DescribeKernel(99, "store"),
            cmd.Upload(block, b"x", stream=4),
            cmd.WaitEvent(4),
            cmd.Synchronize(stream=4),
            cmd.Elapsed(4, 4),
        ],
        "NOT_FOUND": [launch(module, "absent"), launch(module, "store\0")],
        "INVALID_PTX": [
            cmd.LoadModule(b""),
            cmd.LoadModule(b"\x7fELF\xff"),
            cmd.LoadModule(ptx_of().replace(b"mul.f32", b"mul.b99")),
        ],
        "OUT_OF_MEMORY": [cmd.Allocate(2**50)],
    }
    for code, commands in refused.items():
        for command in commands:
            assert refusal(card, command) == code, command
    card.run(launch(module, "store", "Q", block))
    assert card.run(cmd.Download(block, 4)) == struct.pack("i", 1)
    card.run(cmd.UnloadModule(module.handle))
    assert refusal(card, launch(module, "store", "Q", block)) == "INVALID_HANDLE"
    assert refusal(card, cmd.Download(module.variables["calls"].address, 4)) == "INVALID_VALUE"


@pytest.mark.parametrize("kind", ["out-of-bounds", "misaligned", "exception"])
def test_a_sticky_error_is_one_finding_at_the_launch(card, kind):
    module, block = card.run(cmd.LoadModule(ptx_of())), card.run(cmd.Allocate(64))
    faulty = {
        "out-of-bounds": launch(module, "store", "Q", block + 2**40),
        "misaligned": launch(module, "store", "Q", block + 1),
        "exception": launch(module, "give_up"),
    }[kind]
    code = refusal(card, faulty)
    assert refusal(card, cmd.Download(block, 4)) == refusal(card, faulty) == code
    (finding,) = card.judge(control.ReadLedger()).findings
    assert (finding.kind, finding.file, finding.line) == (kind, HERE.file, HERE.line)
    assert finding.kernel == faulty.kernel


def test_a_refused_launch_is_a_finding_and_the_card_goes_on(card):
    module, block = card.run(cmd.LoadModule(ptx_of())), card.run(cmd.Allocate(64))
    assert refusal(card, launch(module, "store", "Q", block, block=2048)) == "INVALID_VALUE"
    card.run(launch(module, "store", "Q", block))
    (finding,) = card.judge(control.ReadLedger()).findings
    assert (finding.kind, finding.line) == ("invalid-launch", HERE.line)
    assert "(2048, 1, 1)" in finding.message


def test_a_failing_card_is_no_finding_and_ends_the_device(forwarded_sandbox, open_device):
    card = open_device(forwarded_sandbox)
    with pytest.raises(ChannelClosed):
        card.run(launch(card.run(cmd.LoadModule(ptx_of())), "wears_out"))
    assert "the card has failed" in card.process.wait(60).output
