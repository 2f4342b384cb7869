"""The device serves the runner only while the judge has a call open."""

import socket
from concurrent.futures import ThreadPoolExecutor

from warpgrade.device.client import DeviceClient
from warpgrade.device.server import serve
from warpgrade.protocol import Channel, control
from warpgrade.protocol import commands as cmd


def test_what_the_runner_asks_between_calls_waits():
    (to_device, from_judge), (link, from_runner) = socket.socketpair(), socket.socketpair()
    judge, runner = DeviceClient(Channel(to_device)), Channel(link)
    with from_judge, from_runner, ThreadPoolExecutor(1) as pool, to_device, link:
        pool.submit(serve, Channel(from_judge), Channel(from_runner))
        judge.execute(control.Open(), 300)
        judge.execute(control.AnswerRunner(runner=False))
        runner.send(cmd.Allocate(8))
        assert not any(judge.execute(control.ReadLedger()).entries for _ in range(50))
        judge.execute(control.AnswerRunner(runner=True))
        runner.receive(int, 300)
        assert [entry.kind for entry in judge.execute(control.ReadLedger()).entries] == ["allocate"]
