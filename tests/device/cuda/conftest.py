import contextlib
import socket
from dataclasses import replace
from pathlib import Path

import pytest

from warpgrade.device.client import DeviceClient
from warpgrade.protocol import Channel, ChannelClosed
from warpgrade.protocol.control import Open
from warpgrade.sandbox import Job, choose
from warpgrade.sandbox.local import NoSandbox


class SandboxWithForwardedCard(NoSandbox):
    def start(self, job):
        return super().start(
            replace(job, module="tests.device.cuda.forwarded_card") if job.gpu else job
        )


class Device:
    """A device process, with the judge's channel to it and the runner's."""

    def __init__(self, sandbox, kind, cleanup):
        (judge, judge_end), (runner, runner_end) = socket.socketpair(), socket.socketpair()
        with judge_end, runner_end:
            sockets = {"judge": judge_end, "runner": runner_end}
            job = Job("warpgrade.device", sockets, gpu=kind == "cuda", kernel_cache=True)
            self.process = sandbox.start(job)
        cleanup.callback(self.process.stop)
        self._judge = DeviceClient(Channel(cleanup.enter_context(judge)))
        self._runner = DeviceClient(Channel(cleanup.enter_context(runner)))
        try:
            self.info = self.judge(Open(kind))
        except ChannelClosed:
            pytest.fail(self.process.wait(60).output, pytrace=False)

    def judge(self, command):
        return self._judge.execute(command, 120)

    def run(self, command):
        return self._runner.execute(command, 120)


@pytest.fixture
def open_device():
    with contextlib.ExitStack() as cleanup:
        yield lambda sandbox, kind="cuda": Device(sandbox, kind, cleanup)


@pytest.fixture
def card_log(tmp_path, monkeypatch):
    (log := tmp_path / "card.log").touch()
    monkeypatch.setenv("CARD_LOG", str(log))
    return log


@pytest.fixture
def forwarded_sandbox(monkeypatch):
    from warpgrade.device.virtual.warm import ensure_warm

    ensure_warm()
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    return SandboxWithForwardedCard()


@pytest.fixture(params=["forwarded", pytest.param("real", marks=pytest.mark.gpu)])
def card(request, open_device):
    """The same tests hold for the back end over the forwarded driver and on a real card."""
    if request.param == "real":
        return open_device(choose("local"))
    return open_device(request.getfixturevalue("forwarded_sandbox"))
