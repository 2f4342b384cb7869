"""Whatever a runner sends, the real device still answers the judge, and keeps a sound ledger."""

import contextlib
import dataclasses
import json
import math
import random
import socket
import struct
import types
import typing
from concurrent.futures import ThreadPoolExecutor

from tests.fuzz import kernels
from tests.fuzz.guard_pages import guarded_buffers
from warpgrade.advice import advise
from warpgrade.device.client import DeviceClient
from warpgrade.device.server import serve
from warpgrade.protocol import Channel, ChannelClosed, control
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.codec import encode

NUMBERS = [
    0,
    0,
    0,
    1,
    1,
    2,
    3,
    4,
    64,
    2048,
    2049,
    -1,
    -2048,
    2**31,
    2**32,
    2**63,
    2**64 - 1,
    -(2**63),
]
TEXTS = ["", "k", "table", "/kernel.cu", "\0", "\ud800", "{0}%s", "x" * 5000]
ODD_JSON = [None, True, 1.5, math.nan, 2**64, "", [], {}, [[]], {"type": "ReadLedger"}]
# A valid grid may run for any length of time, since only the judge's clock ends it.
GRID_SIDES = [1, 1, 1, 2, 3, 0, -1, 2**31, 2**64 - 1]
ANSWER_SECONDS = 300


def prepare():
    kernels.corpus()
    try_case(0)


def try_case(seed):
    rng = random.Random(seed)
    (judge, from_judge), (runner, from_runner) = socket.socketpair(), socket.socketpair()

    def device():
        with from_judge, from_runner:
            serve(Channel(from_judge), Channel(from_runner))

    with guarded_buffers(seed), ThreadPoolExecutor(1) as pool:
        serving = pool.submit(device)
        try:
            with judge, runner:
                return _converse(rng, DeviceClient(Channel(judge)), _Runner(rng, runner))
        finally:
            serving.result()


def _converse(rng, judge, runner):
    def ask(command):
        return judge.execute(command, ANSWER_SECONDS)

    ask(control.Open(devices=rng.choice([1, 1, 2]), memory_bytes=rng.choice([None, 2**20])))
    ask(control.Configure(rng.random() < 0.8, rng.random() < 0.05, instruction_budget=100_000))
    runner.addresses += [ask(cmd.Allocate(kernels.ARRAY_BYTES)) for _ in range(2)]
    ask(control.StartRecording(keep_downloads=True))
    try:
        outcome = runner.misbehave()
    except ChannelClosed:
        outcome = "hung up on"
    ask(control.StopRecording())
    on_host = (b"".join(runner.uploaded[::2]) + bytes(64),)
    for step in (
        control.TraceHost(on_host, (bytes(64), b"".join(runner.uploaded)), rng.choice([1, 4])),
        control.Replay((), on_host, plain=rng.random() < 0.5),
        control.StartRecording(),
    ):
        with contextlib.suppress(cmd.DeviceError):
            ask(step)
        ledger = ask(control.ReadLedger())
        figures = (ledger.modelled_seconds, ledger.peak_bytes, *ledger.counters.values())
        assert all(0 <= figure < math.inf for figure in figures), ledger
        advise(ledger.entries)
    return outcome


class _Runner:
    def __init__(self, rng, link):
        self.addresses, self.uploaded = [], []
        self._rng, self._link, self._client = rng, link, DeviceClient(Channel(link))
        self._modules = []

    def misbehave(self):
        self._send(cmd.LoadModule(self._rng.choice(kernels.corpus()[1:]).encode()))
        for _ in range(self._rng.randint(1, 40)):
            self._send(self._command())
        if self._rng.random() < 0.3:
            with contextlib.suppress(ConnectionError):
                self._link.sendall(self._damaged_frame())
                self._link.shutdown(socket.SHUT_WR)
                while self._link.recv(2**16):
                    pass
            return "ended on a damaged frame"
        return "ended in good order"

    def _send(self, command):
        with contextlib.suppress(cmd.DeviceError):
            reply = self._client.execute(command, ANSWER_SECONDS)
            if isinstance(command, cmd.Allocate):
                self.addresses.append(reply)
            elif isinstance(command, cmd.Upload):
                self.uploaded.append(command.data)
            elif isinstance(command, cmd.LoadModule):
                self._modules.append(reply.handle)
                self.addresses += [span.address for span in reply.variables.values()]

    def _command(self):
        rng = self._rng
        if rng.random() < 0.7:
            return self._value(rng.choice(typing.get_args(cmd.ProgramCommand)))
        pointers = b"".join(struct.pack("<Q", self._address() % 2**64) for _ in range(2))
        block = (kernels.THREADS, 1, 1)
        sound = cmd.Launch(self._modules[0], "k", (1, 1, 1), block, pointers, kernels.SHARED_BYTES)
        hints = typing.get_type_hints(cmd.Launch)
        names = rng.sample([*hints, "arrays", "stream"], rng.randint(0, 2))
        return dataclasses.replace(
            sound, **{name: self._value(hints[name], name) for name in names}
        )

    def _address(self):
        return self._rng.choice(self.addresses) + self._rng.choice([0] * 12 + [1, -4, 2044, 2**33])

    def _value(self, annotation, name=""):
        rng = self._rng
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if dataclasses.is_dataclass(annotation):
            hints = typing.get_type_hints(annotation)
            wanted = [
                field.name
                for field in dataclasses.fields(annotation)
                if field.default is dataclasses.MISSING or rng.random() < 0.4
            ]
            return annotation(**{each: self._value(hints[each], each) for each in wanted})
        if origin is tuple:
            kinds = arguments[:1] * rng.randint(0, 3) if arguments[-1] is ... else arguments
            return tuple(self._value(kind, name) for kind in kinds)
        if origin is dict:
            return {rng.choice(TEXTS): self._value(arguments[1])}
        if arguments:
            chosen = rng.choice(arguments)
            return chosen if origin is typing.Literal else self._value(chosen, name)
        return self._plain(annotation, name)

    def _plain(self, kind, name):
        rng = self._rng
        if name in ("address", "source", "target") and rng.random() < 0.9:
            return self._address()
        if name.endswith("ptx") and rng.random() < 0.7:
            return rng.choice([kernels.MARKED, kernels.corpus()[0]]).encode()
        if kind is bytes:
            return rng.randbytes(rng.choice([0, 1, 2, 3, 4, 16, 2048, 40_000]))
        numbers = GRID_SIDES if name == "grid" else NUMBERS
        return rng.choice(
            {int: numbers, str: TEXTS, bool: [True, False], types.NoneType: [None]}[kind]
        )

    def _damaged_frame(self):
        rng, attachments = self._rng, []
        judges_own = rng.choice([control.ReadLedger(), control.Configure(), control.Replay(())])
        spelt = encode(self._command() if rng.random() < 0.9 else judges_own, attachments)
        if rng.random() < 0.5:
            spelt[rng.choice(list(spelt))] = rng.choice(ODD_JSON)
        text = json.dumps(spelt).encode()
        sizes = struct.pack(
            f"<II{len(attachments)}Q", len(text), len(attachments), *map(len, attachments)
        )
        head = bytearray(sizes + text)
        for _ in range(rng.randint(0, 2)):
            head[rng.randrange(len(head))] = rng.randrange(256)
        whole = bytes(head) + b"".join(attachments)
        return whole[: rng.randrange(len(whole))] if rng.random() < 0.2 else whole
