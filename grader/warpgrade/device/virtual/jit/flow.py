"""Branches, loops, returns and indirect calls in emitted code."""

from collections.abc import Iterator
from contextlib import contextmanager

from warpgrade.device.virtual.jit.memory import Variable, pointer
from warpgrade.device.virtual.jit.types import U32, U64
from warpgrade.device.virtual.jit.values import Operand, Value, constant, current, first_lane, typed


@contextmanager
def when(condition: Value, rarely: bool = False) -> Iterator[None]:
    """Emit a branch that runs the body if `condition`, a boolean or an integer, is not zero."""
    emitter = current()
    body, after = emitter.name(), emitter.name()
    weights = ', !prof !{!"branch_weights", i32 1, i32 2000}' if rarely else ""
    emitter.lines.append(f"br {condition != 0}, label %{body}, label %{after}{weights}")
    emitter.start(body)
    yield
    emitter.lines.append(f"br label %{after}")
    emitter.start(after)


class Loop:
    """The loop that is being emitted: `stop` is its `break`, and `again` its `continue`."""

    def __init__(self) -> None:
        self.top, self.after = current().name(), current().name()

    def stop(self) -> None:
        current().leave(f"br label %{self.after}")

    def again(self) -> None:
        current().leave(f"br label %{self.top}")

    def stop_if(self, condition: Value) -> None:
        with when(condition):
            self.stop()


@contextmanager
def repeat() -> Iterator[Loop]:
    emitter, loop = current(), Loop()
    emitter.lines.append(f"br label %{loop.top}")
    emitter.start(loop.top)
    yield loop
    emitter.lines.append(f"br label %{loop.top}")
    emitter.start(loop.after)


@contextmanager
def once() -> Iterator[Loop]:
    """Emit a body that runs once and can be left early with `stop`, as for a chain of cases."""
    with repeat() as section:
        yield section
        section.stop()


def count(limit: Operand) -> Iterator[Value]:
    """`for index in count(n)` emits a loop from 0 to n - 1."""
    following = Variable(constant(0, U32))
    with repeat() as loop:
        index = following.value
        loop.stop_if(index >= limit)
        following.value = index + 1
        yield index


def each_lane(mask: Value) -> Iterator[Value]:
    """`for lane in each_lane(mask)` emits a loop over the set bits, lowest first."""
    left = Variable(mask)
    with repeat() as loop:
        bits = left.value
        loop.stop_if(bits == 0)
        left.value = bits & (bits - 1)
        yield first_lane(bits)


def each_distinct(values: Value, mask: Value) -> Iterator[tuple[Value, Value]]:
    """Emit a loop over the distinct values in the lanes of `mask`. Yields each with its lanes."""
    left = Variable(mask)
    with repeat() as loop:
        bits = left.value
        loop.stop_if(bits == 0)
        value = values[first_lane(bits)]
        lanes = (values == value).mask() & bits
        left.value = bits & ~lanes
        yield value, lanes


def return_(result: Operand = 0) -> None:
    """Emit a return. Every emitted function takes and returns 64-bit integers."""
    current().leave(f"ret {typed(result, U64)}")


def _indirect(function: Value, arguments: tuple[Operand, ...]) -> str:
    listed = ", ".join(str(typed(argument, U64)) for argument in arguments)
    return f"call i64 {pointer(function).removeprefix('ptr ')}({listed})"


def call_at(function: Value, *arguments: Operand) -> Value:
    return Value(current().compute(_indirect(function, arguments)), U64)


def jump_to(function: Value, *arguments: Operand) -> None:
    """Emit a tail call, which does not grow the stack, to a function with this one's signature."""
    return_(Value(current().compute("musttail " + _indirect(function, arguments)), U64))
