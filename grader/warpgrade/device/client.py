"""Sends commands to the device process and receives its replies."""

import functools
import typing
from dataclasses import dataclass
from typing import Any, cast

from warpgrade.protocol import Channel
from warpgrade.protocol.channel import Timeout
from warpgrade.protocol.commands import Command, DeviceError, Reply


@dataclass(frozen=True)
class Failure:
    """The reply to a command that raised `DeviceError`."""

    code: str
    message: str


class DeviceClient:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def execute(self, command: Command[Reply], timeout: Timeout = None) -> Reply:
        self._channel.send(command, timeout)
        reply = self._channel.receive(_reply_type(cast(type, type(command))), timeout)
        if isinstance(reply, Failure):
            raise DeviceError(reply.code, reply.message)
        return cast(Reply, reply)


@functools.cache
def _reply_type(command: Any) -> Any:
    (reply,) = typing.get_args(command.__orig_bases__[0])
    return Failure | reply
