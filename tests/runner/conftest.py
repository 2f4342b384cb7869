"""One real runner and one real device, which the tests give one submission after another."""

import contextlib
import itertools
import socket
import textwrap
from dataclasses import dataclass

import pytest

from warpgrade.device.client import DeviceClient
from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.protocol import Channel, control
from warpgrade.protocol.ledger import Ledger
from warpgrade.protocol.runner import Call, Load, Outcome, Prepare, Ready
from warpgrade.sandbox import Job, choose

SECONDS = 300


@dataclass(frozen=True)
class Graded:
    outcome: Outcome
    ledger: Ledger
    files: dict[str, str]

    @property
    def errors(self):
        findings = (*self.ledger.findings, *self.outcome.findings)
        return [finding for finding in findings if finding.severity == "error"]

    def assert_clean(self):
        assert self.errors == [], self.outcome.printed

    def assert_blames(self, kind, *words):
        """The first error is of this kind, has these words, and is on the line marked `<- here`."""
        assert self.errors, "there is no finding"
        first = self.errors[0]
        marked = [
            (name, number)
            for name, source in self.files.items()
            for number, line in enumerate(source.split("\n"), 1)
            if "<- here" in line
        ]
        assert first.kind == kind, first
        assert not marked or (first.file, first.line) in marked, first
        for word in words:
            assert word in first.message


class Runner:
    def __init__(self, channel, device):
        self.device = device
        self._channel = channel
        self._numbers = itertools.count()

    def ask(self, request):
        self._channel.send(request, SECONDS)
        return self._channel.receive(Outcome, SECONDS)

    def grade(self, source, *arguments, parameters=(), name=None, others=None):
        """Load a file and, if that goes well, call its `solve`."""
        name = name or f"mine{next(self._numbers)}.py"
        sources = {name: source, **(others or {})}
        files = {path: textwrap.dedent(text) for path, text in sources.items()}
        self.device.execute(control.ReadLedger())
        encoded = {path: text.encode() for path, text in files.items()}
        outcome = self.ask(Load(encoded, name, parameters))
        if not outcome.findings:
            outcome = self.ask(Call(arguments))
        return Graded(outcome, self.device.execute(control.ReadLedger()), files)


@contextlib.contextmanager
def started_runner(language="numba", **options):
    ensure_warm()
    sandbox = choose("local")
    with contextlib.ExitStack() as cleanup:
        ends = [cleanup.enter_context(end) for _ in range(3) for end in socket.socketpair()]
        runner, runners_judge, device, devices_judge, runners_device, devices_runner = ends
        for job in (
            Job("warpgrade.runner", {"judge": runners_judge, "device": runners_device}),
            Job(
                "warpgrade.device",
                {"judge": devices_judge, "runner": devices_runner},
                kernel_cache=True,
            ),
        ):
            cleanup.callback(sandbox.start(job).stop)
            for end in job.sockets.values():
                end.close()
        client, channel = DeviceClient(Channel(device)), Channel(runner)
        client.execute(control.Open(**options), SECONDS)
        channel.send(Prepare((language,)))
        channel.receive(Ready, SECONDS)
        yield Runner(channel, client)


@pytest.fixture(scope="module")
def runner():
    with started_runner() as started:
        yield started


@pytest.fixture(scope="module")
def two_devices():
    with started_runner(devices=2, memory_bytes=2**20) as started:
        yield started


@pytest.fixture
def fresh_runner():
    with started_runner() as started:
        yield started
