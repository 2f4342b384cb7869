"""Scalars and vectors of the emitted code, with Python's operators and LLVM's intrinsics.

Addresses are plain `U64` values.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from warpgrade.device.virtual.jit.types import BOOL, U32, Type

_ROUNDING_MODES = {"rz": 0, "rn": 1, "rp": 2, "rm": 3}


class Emitter:
    """Collects the text of the LLVM function that is being emitted."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.slots: list[str] = []
        self.declarations: dict[str, str] = {}
        self.callees: set[str] = set()
        self._names = 0

    def name(self) -> str:
        self._names += 1
        return f"v{self._names}"

    def compute(self, expression: str) -> str:
        reference = f"%{self.name()}"
        self.lines.append(f"{reference} = {expression}")
        return reference

    def start(self, label: str) -> None:
        self.lines.append(f"{label}:")

    def leave(self, terminator: str) -> None:
        """End the block. Whatever is emitted next, up to the next label, is unreachable."""
        self.lines.append(terminator)
        self.start(self.name())


_current: ContextVar[Emitter] = ContextVar("emitter")


def current() -> Emitter:
    return _current.get()


@contextmanager
def emitting() -> Iterator[Emitter]:
    token = _current.set(Emitter())
    try:
        yield _current.get()
    finally:
        _current.reset(token)


def _operator(signed: str, unsigned: str, real: str = "") -> "Callable[[Value, Operand], Value]":
    """A method of `Value` that emits the LLVM instruction for its operands' kind of type."""

    def emit(left: "Value", right: "Operand") -> "Value":
        a, b = unify(left, right)
        name = {"s": signed, "u": unsigned, "f": real}[a.type.kind]
        result = BOOL.times(a.type.lanes) if "cmp" in name else a.type
        return computed(f"{name} {a}, {b.reference}", result)

    return emit


class Value:
    """A value of the emitted code. Each operator emits an instruction."""

    def __init__(self, reference: str, kind: Type) -> None:
        self.reference = reference
        self.type = kind

    def __str__(self) -> str:
        return f"{self.type} {self.reference}"

    def __bool__(self) -> bool:
        raise TypeError("an emitted value has no truth value while emitting; use when()")

    __add__ = _operator("add", "add", "fadd")
    __sub__ = _operator("sub", "sub", "fsub")
    __mul__ = _operator("mul", "mul", "fmul")
    __truediv__ = _operator("sdiv", "udiv", "fdiv")  # Integer division rounds towards zero.
    __mod__ = _operator("srem", "urem", "frem")
    __and__ = _operator("and", "and")
    __or__ = _operator("or", "or")
    __xor__ = _operator("xor", "xor")
    __lshift__ = _operator("shl", "shl")
    __rshift__ = _operator("ashr", "lshr")
    __lt__ = _operator("icmp slt", "icmp ult", "fcmp olt")
    __le__ = _operator("icmp sle", "icmp ule", "fcmp ole")
    __gt__ = _operator("icmp sgt", "icmp ugt", "fcmp ogt")
    __ge__ = _operator("icmp sge", "icmp uge", "fcmp oge")
    __eq__ = _operator("icmp eq", "icmp eq", "fcmp oeq")  # type: ignore[assignment]
    __ne__ = _operator("icmp ne", "icmp ne", "fcmp une")  # type: ignore[assignment]

    def __invert__(self) -> "Value":
        return self ^ -1

    def __neg__(self) -> "Value":
        if self.type.kind == "f":
            return computed(f"fneg {self}", self.type)
        return constant(0, self.type) - self

    def __getitem__(self, lane: "Value | int") -> "Value":
        return computed(f"extractelement {self}, {typed(lane, U32)}", self.type.times(0))

    def to(self, element: Type) -> "Value":
        """Convert each lane to another type. Conversion from float to integer saturates."""
        source, target = self.type, element.times(self.type.lanes)
        if source.kind == "f" and target.kind != "f":
            name = f"llvm.fpto{target.kind}i.sat.{target.suffix}.{source.suffix}"
            return call_named(name, target, self)
        if source.kind != "f" and target.kind == "f":
            cast = f"{source.kind}itofp"
        elif source.bits == target.bits:
            return Value(self.reference, target)
        elif source.bits > target.bits:
            cast = "fptrunc" if source.kind == "f" else "trunc"
        else:
            cast = {"f": "fpext", "s": "sext", "u": "zext"}[source.kind]
        return computed(f"{cast} {self} to {target}", target)

    def truncated(self, element: Type) -> "Value":
        """Convert floats to signed integers, without saturating. They must be in range."""
        target = element.times(self.type.lanes)
        return computed(f"fptosi {self} to {target}", target)

    def view(self, element: Type) -> "Value":
        """The same bits as another type of the same width."""
        target = element.times(self.type.lanes)
        return computed(f"bitcast {self} to {target}", target)

    def mask(self) -> "Value":
        """Pack a vector of booleans into an integer, with one bit for each lane."""
        bits = Type("u", self.type.lanes)
        return computed(f"bitcast {self} to {bits}", bits).to(U32)

    def broadcast(self, lanes: int) -> "Value":
        """Copy a scalar into every lane of a vector."""
        if self.type.lanes == lanes:
            return self
        one = self.type.times(1)
        return computed(f"insertelement {one} poison, {self}, i32 0", one).shuffled([0] * lanes)

    def shuffled(self, lanes: Sequence[int], then: "Value | None" = None) -> "Value":
        """A vector of the given lanes. Numbers past this vector's end select from `then`."""
        second = self if then is None else then
        text = f"shufflevector {self}, {second}, {vector(lanes, U32)}"
        return computed(text, self.type.times(len(lanes)))


Operand = Value | int | float


def computed(expression: str, kind: Type) -> Value:
    return Value(current().compute(expression), kind)


def constant(number: int | float, kind: Type) -> Value:
    if kind.lanes:
        return Value(f"splat ({constant(number, kind.times(0))})", kind)
    if kind.kind == "f":
        if kind.bits == 32:
            (number,) = struct.unpack("f", struct.pack("f", number))
        return Value("0x" + struct.pack(">d", number).hex(), kind)
    return Value(str(int(number) % 2**kind.bits), kind)


def vector(numbers: Sequence[int], element: Type) -> Value:
    items = ", ".join(str(constant(number, element)) for number in numbers)
    return Value(f"<{items}>", element.times(len(numbers)))


def typed(operand: Operand, kind: Type) -> Value:
    """Convert `operand` to `kind`, and broadcast it if `kind` is a vector."""
    if isinstance(operand, Value):
        return operand.to(kind).broadcast(kind.lanes or operand.type.lanes)
    return constant(operand, kind)


def unify(a: Operand, b: Operand) -> tuple[Value, Value]:
    """Convert both operands to the wider of their types, or to the left one's on a tie."""
    types = [operand.type for operand in (a, b) if isinstance(operand, Value)]
    widest = max(types, key=lambda kind: kind.bits).times(max(kind.lanes for kind in types))
    return typed(a, widest), typed(b, widest)


def select(condition: Value, yes: Operand, no: Operand) -> Value:
    a, b = unify(yes, no)
    lanes = max(condition.type.lanes, a.type.lanes)
    a, b = a.broadcast(lanes), b.broadcast(lanes)
    return computed(f"select {condition}, {a}, {b}", a.type)


def mask_to_bools(mask: Value, lanes: int = 32) -> Value:
    """Unpack an integer with one bit for each lane into a vector of booleans."""
    bools = BOOL.times(lanes)
    return computed(f"bitcast {mask.to(Type('u', lanes))} to {bools}", bools)


def call_named(name: str, result: Type | None, *arguments: Value | str) -> Value:
    """Call an intrinsic or another unit. A string argument is a pointer, as `ptr %name`."""
    kinds = ", ".join(
        str(a.type) if isinstance(a, Value) else a.rpartition(" ")[0] for a in arguments
    )
    callee = f'{result or "void"} @"{name}"'
    emitter = current()
    emitter.declarations[name] = f"declare {callee}({kinds})"
    text = f"call {callee}({', '.join(map(str, arguments))})"
    if result is None:
        emitter.lines.append(text)
        return constant(0, BOOL)
    return computed(text, result)


def intrinsic(name: str, first: Value, *others: Value) -> Value:
    return call_named(f"llvm.{name}.{first.type.suffix}", first.type, first, *others)


def minimum(a: Operand, b: Operand) -> Value:
    """The smaller of two integers."""
    a, b = unify(a, b)
    return intrinsic(f"{a.type.kind}min", a, b)


def maximum(a: Operand, b: Operand) -> Value:
    """The larger of two integers."""
    a, b = unify(a, b)
    return intrinsic(f"{a.type.kind}max", a, b)


def popcount(bits: Value) -> Value:
    return intrinsic("ctpop", bits)


def leading_zeros(bits: Value) -> Value:
    return intrinsic("ctlz", bits, constant(0, BOOL))


def first_lane(mask: Value) -> Value:
    """The number of the lowest set bit."""
    return intrinsic("cttz", mask, constant(0, BOOL))


def lane_bit(lane: Value) -> Value:
    return constant(1, U32) << lane.to(U32)


def has_lane(mask: Value, lane: Value) -> Value:
    return (mask >> lane.to(U32)) & 1 != 0


def reduce(operation: str, values: Value) -> Value:
    """Combine a vector's lanes by `add`, `and`, `or`, `xor`, `smin`, `smax`, `umin` or `umax`."""
    name = f"llvm.vector.reduce.{operation}.{values.type.suffix}"
    return call_named(name, values.type.times(0), values)


@contextmanager
def rounding(mode: str) -> Iterator[None]:
    """Set the processor's rounding mode for the body, which must load its inputs and store its
    results itself."""
    if mode != "rn":
        _set_rounding(mode)
    yield
    if mode != "rn":
        _set_rounding("rn")


def _set_rounding(mode: str) -> None:
    # LLVM would otherwise move loads and stores, and the arithmetic with them, across the switch.
    fence = 'call void asm sideeffect "", "~{memory}"()'
    current().lines.append(fence)
    call_named("llvm.set.rounding", None, constant(_ROUNDING_MODES[mode], U32))
    current().lines.append(fence)
