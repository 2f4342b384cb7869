"""Whatever is sent arrives unchanged, and whatever arrives is a message or a protocol error."""

import contextlib
import dataclasses
import json
import socket
import struct
import threading
import time
import types
import typing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from warpgrade.protocol import (
    Channel,
    ChannelClosed,
    ProtocolError,
    channel,
    commands,
    control,
    ledger,
    runner,
)
from warpgrade.protocol.codec import encode

MESSAGE = (
    commands.ProgramCommand
    | control.ControlCommand
    | commands.Module
    | commands.DeviceInfo
    | ledger.Ledger
    | runner.Load
    | runner.Call
    | runner.Outcome
)
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)
PLAIN = {
    int: st.integers(-(2**63), 2**64 - 1),
    float: st.floats(allow_nan=False),
    str: st.text(max_size=8) | st.just("\0\ud800"),
    bytes: st.binary(max_size=8),
    bool: st.booleans(),
    types.NoneType: st.none(),
}
JSON = st.recursive(
    st.one_of(*(PLAIN[kind] for kind in (str, bool, types.NoneType)), st.integers(), st.floats()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(PLAIN[str], inner, max_size=3),
    max_leaves=5,
)


def values_of(annotation):
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation in PLAIN:
        return PLAIN[annotation]
    if dataclasses.is_dataclass(annotation):
        fields = typing.get_type_hints(annotation)
        return st.builds(annotation, **{name: values_of(kind) for name, kind in fields.items()})
    if origin is typing.Literal:
        return st.sampled_from(arguments)
    if origin is dict:
        return st.dictionaries(PLAIN[str], values_of(arguments[1]), max_size=2)
    if origin is tuple and arguments[-1] is ...:
        return st.lists(values_of(arguments[0]), max_size=2).map(tuple)
    return (st.tuples if origin is tuple else st.one_of)(*map(values_of, arguments))


MESSAGES = values_of(MESSAGE)


def bytes_of(message):
    ours, theirs = socket.socketpair()
    with theirs, theirs.makefile("rb") as stream:
        with ours:
            Channel(ours).send(message)
        return stream.read()


def receive(data, **limits):
    ours, theirs = socket.socketpair()

    def send():
        with ours, contextlib.suppress(ConnectionError):
            ours.sendall(data)

    sender = threading.Thread(target=send)
    sender.start()
    try:
        with theirs:
            return Channel(theirs, **limits).receive(MESSAGE, timeout=60)
    finally:
        sender.join()


def frame(text, attachments=()):
    sizes = struct.pack(f"<{len(attachments)}Q", *map(len, attachments))
    return struct.pack("<II", len(text), len(attachments)) + sizes + text + b"".join(attachments)


def assert_refused_or_well_formed(data):
    try:
        message = receive(data)
    except (ProtocolError, ChannelClosed):
        return
    assert isinstance(message, MESSAGE)
    assert bytes_of(receive(bytes_of(message))) == bytes_of(message)


def places_in(data):
    """Each container inside JSON data, with each of its keys."""
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places_in(data[key])


@SEEDED
@given(MESSAGES)
def test_a_message_arrives_unchanged(message):
    assert receive(bytes_of(message)) == message


@SEEDED
@given(MESSAGES, st.data())
def test_a_message_cut_short_is_a_closed_channel(message, data):
    whole = bytes_of(message)
    with pytest.raises(ChannelClosed):
        receive(whole[: data.draw(st.integers(0, len(whole) - 1))])


@SEEDED
@given(st.binary(max_size=64))
def test_arbitrary_bytes_are_refused(data):
    for sent in (data, frame(data)):
        with pytest.raises((ProtocolError, ChannelClosed)):
            receive(sent)


@SEEDED
@given(MESSAGES, st.data())
def test_changed_bytes_are_refused_or_well_formed(message, data):
    changed = bytearray(bytes_of(message))
    for _ in range(data.draw(st.integers(1, 3))):
        changed[data.draw(st.integers(0, len(changed) - 1))] = data.draw(st.integers(0, 255))
    assert_refused_or_well_formed(bytes(changed))


@SEEDED
@given(MESSAGES, JSON, st.data())
def test_a_changed_field_is_refused_or_well_formed(message, value, data):
    attachments = []
    spelt = encode(message, attachments)
    container, key = data.draw(st.sampled_from(list(places_in(spelt))))
    container[key] = value
    assert_refused_or_well_formed(frame(json.dumps(spelt).encode(), attachments))


@pytest.mark.parametrize(
    "data",
    [
        frame(b"[" * 200_000),
        frame(b'{"type":"Allocate","size":' + b"9" * 50_000 + b"}"),
        frame(b'{"type":"Allocate","size":18446744073709551616}'),
        frame(b'{"type":"Allocate","size":true}'),
        frame(b'{"type":"Allocate","size":1,"extra":1}'),
        frame(b'{"type":"Allocate"}'),
        frame(b'{"type":"Upload","address":0,"data":1}', [b"only"]),
        struct.pack("<II", channel.MAX_JSON_BYTES + 1, 0),
        struct.pack("<II", 0, channel.MAX_ATTACHMENTS + 1),
        struct.pack("<IIQ", 0, 1, 2**63),
    ],
    ids=lambda data: repr(data[8:50]),
)
def test_known_abuses_are_protocol_errors(data):
    with pytest.raises(ProtocolError):
        receive(data)


def test_attachments_are_held_to_the_receivers_limit():
    upload = commands.Upload(0, bytes(2**23))
    assert receive(frame(json.dumps(encode(upload, [])).encode(), [upload.data])) == upload
    with pytest.raises(ProtocolError, match="too much data"):
        receive(bytes_of(commands.Upload(0, bytes(11))), max_attached_bytes=10)


def test_a_sender_that_stalls_runs_into_the_deadline():
    ours, theirs = socket.socketpair()
    with ours, theirs, pytest.raises(TimeoutError):
        ours.sendall(bytes_of(commands.Describe())[:-1])
        Channel(theirs).receive(MESSAGE, timeout=0.05)


def test_a_sender_that_trickles_runs_into_the_deadline_too():
    class Trickle(socket.socket):
        def recv(self, size, flags):
            time.sleep(0.001)
            return super().recv(1, flags)

    ours, theirs = socket.socketpair()
    with ours, Trickle(fileno=theirs.detach()) as slow, pytest.raises(TimeoutError):
        ours.sendall(bytes_of(commands.Upload(0, bytes(10_000))))
        Channel(slow).receive(MESSAGE, timeout=0.05)
