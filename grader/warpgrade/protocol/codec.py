"""Frozen dataclasses to JSON and back, checked against their annotations.

`bytes` fields travel beside the JSON as attachments. Only types that the receiver names are ever
built, so a message cannot run code as a pickle can.
"""

import dataclasses
import functools
import json
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

_LEAST, _MOST = -(2**63), 2**64 - 1
_new, _set_attribute = object.__new__, object.__setattr__

Record = TypeVar("Record")
_Decoder = Callable[[Any, Sequence[bytes]], Any]
"""Builds a value of one type from JSON data and attachments, or raises `ProtocolError`."""


class ProtocolError(Exception):
    """The other side sent something that is not a well-formed message."""


def changed(record: Record, **fields: Any) -> Record:
    """`dataclasses.replace` at a fraction of its cost, for a record that has only plain fields."""
    copy = _new(type(record))
    _set_attribute(copy, "__dict__", record.__dict__ | fields)
    return copy


def to_json(value: object, attachments: list[bytes]) -> str:
    """Convert `value` to JSON, appending each `bytes` in it to `attachments`."""

    def convert(part: Any) -> Any:
        if isinstance(part, bytes):
            attachments.append(part)
            return len(attachments) - 1
        kind: Any = type(part)
        fields = {"type": kind.__name__}
        for name in _field_names(kind):
            fields[name] = getattr(part, name)
        return fields

    encoder = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=convert)
    return encoder.encode(value)


def encode(value: object, attachments: list[bytes]) -> Any:
    """Like `to_json`, but gives JSON data in the place of text."""
    return json.loads(to_json(value, attachments))


@functools.cache
def _field_names(record: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(record))


@functools.cache
def attached_fields(kind: Any) -> tuple[str, ...] | None:
    """A record's fields of `bytes`, in order. None if it is no record, or holds others deeper."""
    if not _is_record(kind):
        return None
    hints = typing.get_type_hints(kind)
    if any(each is not bytes and _may_hold_bytes(each, {kind}) for each in hints.values()):
        return None
    return tuple(name for name in _field_names(kind) if hints[name] is bytes)


def _may_hold_bytes(annotation: Any, inside: set[Any]) -> bool:
    if _is_record(annotation):
        parts = typing.get_type_hints(annotation).values()
        return annotation in inside or any(
            _may_hold_bytes(it, {*inside, annotation}) for it in parts
        )
    parts_of = typing.get_args(annotation)
    return annotation is bytes or any(_may_hold_bytes(it, inside) for it in parts_of)


def decode(data: Any, expected: Any, attachments: Sequence[bytes] = ()) -> Any:
    """Build a value of type `expected` from JSON data, or raise `ProtocolError`."""
    return _message_decoder(expected)(data, attachments)


def _decoder(expected: Any) -> _Decoder:
    origin, arguments = typing.get_origin(expected), typing.get_args(expected)
    if origin in (types.UnionType, typing.Union):
        return _union(arguments)
    if origin is Literal:
        return _literal(expected, arguments)
    if origin is dict:
        return _dictionary(expected, _decoder(arguments[1]))
    if origin is tuple and arguments[-1] is ...:
        return _sequence(expected, _decoder(arguments[0]))
    if origin is tuple:
        return _fixed_tuple(expected, [_decoder(each) for each in arguments])
    if _is_record(expected):
        return _record(expected)
    return _PLAIN.get(expected) or _literal(expected, ())


_message_decoder = functools.cache(_decoder)


def _integer(data: Any, _: Sequence[bytes]) -> int:
    if type(data) is int and _LEAST <= data <= _MOST:
        return data
    raise _mismatch(data, int)


def _float(data: Any, _: Sequence[bytes]) -> float:
    if type(data) is float or (type(data) is int and _LEAST <= data <= _MOST):
        return float(data)
    raise _mismatch(data, float)


def _bytes(data: Any, attachments: Sequence[bytes]) -> bytes:
    if type(data) is int and 0 <= data < len(attachments):
        return attachments[data]
    raise _mismatch(data, bytes)


def _exactly(expected: type) -> _Decoder:
    def build(data: Any, _: Sequence[bytes]) -> Any:
        if type(data) is expected:
            return data
        raise _mismatch(data, expected)

    return build


_PLAIN: dict[Any, _Decoder] = {
    int: _integer,
    float: _float,
    bytes: _bytes,
    str: _exactly(str),
    bool: _exactly(bool),
    None: _exactly(types.NoneType),
    types.NoneType: _exactly(types.NoneType),
}


def _literal(expected: Any, words: tuple[Any, ...]) -> _Decoder:
    def build(data: Any, _: Sequence[bytes]) -> str:
        if isinstance(data, str) and data in words:
            return data
        raise _mismatch(data, expected)

    return build


def _dictionary(expected: Any, item: _Decoder) -> _Decoder:
    def build(data: Any, attachments: Sequence[bytes]) -> dict[str, Any]:
        if isinstance(data, dict):
            return {key: item(each, attachments) for key, each in data.items()}
        raise _mismatch(data, expected)

    return build


def _sequence(expected: Any, item: _Decoder) -> _Decoder:
    def build(data: Any, attachments: Sequence[bytes]) -> tuple[Any, ...]:
        if isinstance(data, list):
            return tuple([item(each, attachments) for each in data])
        raise _mismatch(data, expected)

    return build


def _fixed_tuple(expected: Any, items: list[_Decoder]) -> _Decoder:
    def build(data: Any, attachments: Sequence[bytes]) -> tuple[Any, ...]:
        if isinstance(data, list) and len(data) == len(items):
            return tuple([item(data[index], attachments) for index, item in enumerate(items)])
        raise _mismatch(data, expected)

    return build


def _union(options: tuple[Any, ...]) -> _Decoder:
    records = {each.__name__: _record(each) for each in options if _is_record(each)}
    others = [_decoder(each) for each in options if not _is_record(each)]
    is_optional = types.NoneType in options

    def build(data: Any, attachments: Sequence[bytes]) -> Any:
        if data is None and is_optional:
            return None
        if isinstance(data, dict) and isinstance(name := data.get("type"), str) and name in records:
            return records[name](data, attachments)
        for other in others:
            try:
                return other(data, attachments)
            except ProtocolError:
                continue
        raise _mismatch(data, "a known message")

    return build


def _is_record(annotation: Any) -> bool:
    return dataclasses.is_dataclass(annotation)


@functools.cache
def _record(record: Any) -> _Decoder:
    def build(data: Any, attachments: Sequence[bytes]) -> Any:
        if not isinstance(data, dict) or data.get("type") != record.__name__:
            raise _mismatch(data, record)
        fields = _field_decoders(record)
        try:
            return record(**{
                name: fields[name](item, attachments)
                for name, item in data.items()
                if name != "type"
            })  # fmt: skip
        except (KeyError, TypeError) as error:
            raise ProtocolError(f"wrong fields for {record.__name__}") from error

    return build


@functools.cache
def _field_decoders(record: Any) -> dict[str, _Decoder]:
    """Made on first use, since a process meets few of the records, and one may hold itself."""
    return {name: _decoder(kind) for name, kind in typing.get_type_hints(record).items()}


def _mismatch(data: Any, expected: Any) -> ProtocolError:
    name = getattr(expected, "__name__", expected)
    return ProtocolError(f"expected {name}, got a {type(data).__name__}")
