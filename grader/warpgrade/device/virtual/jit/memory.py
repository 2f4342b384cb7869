"""Loads, stores, variables, and views of ctypes structures, in emitted code."""

import ctypes
from typing import Any

from warpgrade.device.virtual.jit.types import BOOL, S32, S64, U8, U32, U64, Type
from warpgrade.device.virtual.jit.values import (
    Operand,
    Value,
    call_named,
    computed,
    constant,
    current,
    mask_to_bools,
    typed,
)

_FIELD_TYPES: dict[Any, Type] = {
    ctypes.c_uint8: U8,
    ctypes.c_int32: S32,
    ctypes.c_uint32: U32,
    ctypes.c_int64: S64,
    ctypes.c_uint64: U64,
}


def pointer(address: Value) -> str:
    return "ptr " + current().compute(f"inttoptr {address} to ptr")


def load(address: Value, kind: Type) -> Value:
    return computed(f"load {kind}, {pointer(address)}, align 1", kind)


def store(address: Value, value: Value) -> None:
    current().lines.append(f"store {value}, {pointer(address)}, align 1")


def store_lanes(address: Value, values: Value, mask: Value) -> None:
    """Store the lanes in `mask` at consecutive addresses, and skip the bytes of the others."""
    name = f"llvm.masked.store.{values.type.suffix}.p0"
    call_named(name, None, values, pointer(address), mask_to_bools(mask, values.type.lanes))


def gather(base: Value, offsets: Value, element: Type) -> Value:
    """Load one element for each lane. Every lane's offset must be valid, and below 2 GiB."""
    lanes = offsets.type.lanes
    places = current().compute(f"getelementptr i8, {pointer(base)}, {offsets}")
    kind = element.times(lanes)
    name = f"llvm.masked.gather.{kind.suffix}.v{lanes}p0"
    everyone = constant(1, BOOL.times(lanes))
    return call_named(name, kind, f"<{lanes} x ptr> {places}", everyone, constant(0, kind))


def prefetch(address: Value) -> None:
    """Start to bring a cache line in. The address need not be valid."""
    for_reading, to_keep, as_data = (constant(number, U32) for number in (0, 3, 1))
    call_named("llvm.prefetch.p0", None, pointer(address), for_reading, to_keep, as_data)


def fill(address: Value, byte: Operand, size: Operand) -> None:
    arguments = typed(byte, U8), typed(size, U64), constant(0, BOOL)
    call_named("llvm.memset.p0.i64", None, pointer(address), *arguments)


def scratch(size: int) -> Value:
    """Reserve bytes on the stack, and return their address."""
    emitter = current()
    slot = f"%{emitter.name()}"
    emitter.slots.append(f"{slot} = alloca [{size} x i8], align 64")
    return computed(f"ptrtoint ptr {slot} to i64", U64)


class Variable:
    """A value that branches and loops may change."""

    def __init__(self, initial: Value) -> None:
        emitter = current()
        self._type = initial.type
        self._slot = f"%{emitter.name()}"
        emitter.slots.append(f"{self._slot} = alloca {self._type}")
        self.value = initial

    @property
    def value(self) -> Value:
        return computed(f"load {self._type}, ptr {self._slot}", self._type)

    @value.setter
    def value(self, new: Operand) -> None:
        current().lines.append(f"store {typed(new, self._type)}, ptr {self._slot}")


class Array:
    """Elements at an address. Indexing emits a load or a store."""

    def __init__(self, address: Value, element: Type, length: int = 0) -> None:
        self.address = address
        self._element = element
        self._length = length

    def at(self, index: Value | int) -> Value:
        return self.address + typed(index, U64) * self._element.size

    def __getitem__(self, index: Value | int) -> Value:
        return load(self.at(index), self._element)

    def __setitem__(self, index: Value | int, value: Operand) -> None:
        store(self.at(index), typed(value, self._element))

    @property
    def lanes(self) -> Value:
        """The whole array as a vector."""
        return load(self.address, self._element.times(self._length))

    @lanes.setter
    def lanes(self, values: Operand) -> None:
        store(self.address, typed(values, self._element.times(self._length)))


class Struct:
    """A ctypes structure at an address. Reading a field emits a load, setting one a store."""

    address: Value
    _layout: Any

    def __init__(self, layout: type[ctypes.Structure], address: Value) -> None:
        self.__dict__.update(_layout=layout, address=address)

    def offset_by(self, distance: Value | int) -> "Struct":
        """The structure that lies `distance` elements further on in an array of them."""
        step = typed(distance, S64) * ctypes.sizeof(self._layout)
        return Struct(self._layout, self.address + step)

    def _field(self, name: str) -> tuple[Value, Any]:
        return self.address + getattr(self._layout, name).offset, dict(self._layout._fields_)[name]

    def __getattr__(self, name: str) -> Any:
        address, kind = self._field(name)
        if issubclass(kind, ctypes.Array):
            return Array(address, _FIELD_TYPES[kind._type_], kind._length_)
        if issubclass(kind, ctypes._Pointer):
            return Struct(kind._type_, load(address, U64))
        return load(address, _FIELD_TYPES[kind])

    def __setattr__(self, name: str, value: Operand) -> None:
        address, kind = self._field(name)
        store(address, typed(value, _FIELD_TYPES[kind]))
