import os
import pty
import socket

import pytest

from tests.device.virtual.bench import Bench
from warpgrade.device.client import DeviceClient
from warpgrade.device.server import open_backend
from warpgrade.device.virtual.capacity import MEMORY_BYTES
from warpgrade.device.virtual.tracing import progress
from warpgrade.protocol import Channel
from warpgrade.protocol.commands import Describe, Launch
from warpgrade.protocol.control import LaunchProgress, Open
from warpgrade.script.progress import ProgressLine

LAUNCH = Launch(1, "_Z4step", (50, 40, 1), (32, 1, 1), b"", title="step")
FILL = 'extern "C" __global__ void fill(int* out) { out[blockIdx.x] = 1; }'


@pytest.mark.parametrize(("opened", "is_shown"), [(pty.openpty, True), (os.pipe, False)])
def test_only_a_terminal_gets_progress(monkeypatch, opened, is_shown):
    monkeypatch.setenv("TERM", "xterm")
    reading, writing = opened()
    line = ProgressLine(writing)
    line.show(LAUNCH, LaunchProgress(501, 3.2))
    os.write(writing, b".")
    assert (b"step: 25% of 2,000 blocks, 3 s" in os.read(reading, 999)) == is_shown == line.is_shown
    os.close(reading)
    os.close(writing)


def test_a_long_launch_tells_its_progress_before_its_reply(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        bench = Bench(open_backend(Open(is_interactive=True), device := Channel(theirs)))
        device.send(bench.launch(FILL, 7, 1, bench.empty(7)))
        notices = []
        assert DeviceClient(Channel(ours), notices.append).execute(LAUNCH) == ""
    assert notices[0].started_blocks == 7


def test_only_run_gets_the_hosts_spare_memory(monkeypatch):
    monkeypatch.setattr("warpgrade.device.virtual.capacity.spare_device_bytes", lambda: 2**33)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        for is_interactive, total in ((False, MEMORY_BYTES), (True, 2**33)):
            backend = open_backend(Open(is_interactive=is_interactive), Channel(theirs))
            assert backend.execute(Describe()).total_bytes == total
