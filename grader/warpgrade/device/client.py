"""The other end of a device process: starts one in a sandbox, and sends it commands."""

import contextlib
import functools
import socket
import typing
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from warpgrade.errors import GraderError
from warpgrade.protocol import Channel, ChannelClosed, ProtocolError
from warpgrade.protocol.channel import Timeout
from warpgrade.protocol.commands import Command, DeviceError, DeviceInfo, Reply
from warpgrade.protocol.control import Notice, Open
from warpgrade.protocol.ledger import Ledger
from warpgrade.protocol.packing import PackedLedger, unpack
from warpgrade.sandbox.interface import Job, Limits, Process, Sandbox, describe_ending, stderr_tail

START_SECONDS = 180.0
EXIT_SECONDS = 3.0
"""How long to wait for the exit status of a process that has closed its channel."""
CHANNEL_ERRORS = (ChannelClosed, ProtocolError, TimeoutError)


@dataclass(frozen=True)
class Failure:
    """The reply to a command that raised `DeviceError`."""

    code: str
    message: str


class DeviceClient:
    def __init__(
        self, channel: Channel, on_notice: Callable[[Notice], None] = lambda _: None
    ) -> None:
        self._channel, self._on_notice = channel, on_notice

    def execute(self, command: Command[Reply], timeout: Timeout = None) -> Reply:
        self._channel.send(command, timeout)
        kind: Any = type(command)
        expected = _reply_type(kind)
        reply: Reply = self._channel.receive(expected, timeout)
        while isinstance(reply, Notice):
            self._on_notice(reply)
            reply = self._channel.receive(expected, timeout)
        if isinstance(reply, Failure):
            raise DeviceError(reply.code, reply.message)
        return cast(Reply, unpack(reply)) if isinstance(reply, PackedLedger) else reply


@functools.cache
def _reply_type(command: Any) -> Any:
    (reply,) = typing.get_args(command.__orig_bases__[0])
    return Failure | Notice | (PackedLedger if reply is Ledger else reply)


class DeviceProcess:
    """A device process. It starts in the background, and touches no real card before `open`."""

    def __init__(
        self,
        sandbox: Sandbox,
        request: Open,
        runner: socket.socket,
        limits: Limits,
        secrets: tuple[Path, ...] = (),
    ) -> None:
        """`runner` is the device's end of its channel to the program. The caller closes it."""
        self.on_card = request.kind == "cuda"
        self._request = request
        self._socket, far_end = socket.socketpair()
        with far_end, contextlib.ExitStack() as undo:
            self._channel = Channel(undo.enter_context(self._socket))
            if not self.on_card:
                self._channel.send(request)
            sockets = {"judge": far_end, "runner": runner}
            job = Job("warpgrade.device", sockets, limits, self.on_card, secrets, kernel_cache=True)
            self.process = sandbox.start(job)
            undo.pop_all()
        self.client = DeviceClient(self._channel)

    def open(self) -> DeviceInfo:
        """Wait until the device works, or raise `GraderError`. Call it once."""
        if self.on_card:
            with contextlib.suppress(ChannelClosed):  # The reply below tells how it ended.
                self._channel.send(self._request)
        reply: Failure | DeviceInfo = first_reply(
            "device", self._channel, Failure | DeviceInfo, self.process
        )
        if isinstance(reply, Failure):
            raise GraderError(reply.message)
        return reply

    def close(self) -> None:
        with self._socket:
            self.process.stop()


def first_reply(name: str, channel: Channel, expected: object, process: Process) -> Any:
    """Wait for a new process to report in. No submission has run yet, so a failure is ours."""
    try:
        return channel.receive(expected, START_SECONDS)
    except CHANNEL_ERRORS as error:
        ending = process.wait(EXIT_SECONDS)
        raise GraderError(
            f"the {name} {describe_ending(ending)} as it started{stderr_tail(ending)}"
        ) from error
