"""An access record: its time, thread, source site, bytes and kind, packed into 64 bits."""

from dataclasses import dataclass

from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Access, Step
from warpgrade.device.virtual.jit.types import U32, U64
from warpgrade.device.virtual.jit.values import Value, constant
from warpgrade.device.virtual.machine.state import AccessKind

MAX_SITES = 2**12
KIND_BITS, AGREED = 7, 8
"""`AGREED` marks a write that stored the same value as an unordered earlier write."""
BYTES_SHIFT, SITE_SHIFT, THREAD_SHIFT, TIME_SHIFT = 4, 8, 20, 30
BYTE_BITS = 15 << BYTES_SHIFT
IN_FLIGHT = 1 << 63
"""Marks the write of an asynchronous copy that is not complete. It makes the time the latest."""
BLOCK_ATOMIC = 6
"""The kind that is recorded for an atomic whose scope is one block. Others keep their own."""

_CONFLICTS: list[tuple[int, int]] = [
    *((AccessKind.WRITE, other) for other in (*AccessKind, BLOCK_ATOMIC)),
    (AccessKind.READ, AccessKind.ATOMIC),
    (AccessKind.READ, BLOCK_ATOMIC),
    (AccessKind.VOLATILE_WRITE, AccessKind.READ),
    (AccessKind.VOLATILE_WRITE, AccessKind.VOLATILE_READ),
    (AccessKind.VOLATILE_WRITE, AccessKind.VOLATILE_WRITE),
]
_CONFLICTS_BETWEEN_BLOCKS = [(BLOCK_ATOMIC, other) for other in (*AccessKind, BLOCK_ATOMIC)]


@dataclass(frozen=True)
class AccessRecord:
    time: int
    thread: int
    site: int
    kind: AccessKind
    is_block_scoped: bool
    is_in_flight: bool

    @classmethod
    def unpack(cls, bits: int) -> "AccessRecord":
        is_block_scoped = bits & KIND_BITS == BLOCK_ATOMIC
        kind = AccessKind.ATOMIC if is_block_scoped else AccessKind(bits & KIND_BITS)
        time, thread = bits % IN_FLIGHT >> TIME_SHIFT, bits >> THREAD_SHIFT & 1023
        return cls(time, thread, site_number(bits), kind, is_block_scoped, bits >= IN_FLIGHT)


def record_bits(site: int, access: Access) -> int:
    """The part of a record that is known before the kernel runs."""
    is_scoped = access.kind == AccessKind.ATOMIC and access.is_block_scoped
    return site << SITE_SHIFT | (BLOCK_ATOMIC if is_scoped else access.kind)


def site_number(bits: int) -> int:
    return bits >> SITE_SHIFT & MAX_SITES - 1


def steps_at(program: Program, site: int) -> list[Step]:
    """The accesses that share a site number, as the copies in an unrolled loop do."""
    pairs = zip(program.steps, program.instructions, strict=True)
    return [step for step, each in pairs if step.access and site_number(each.record_bits) == site]


# The rest of this file emits compiled code.


def thread_of(record: Value) -> Value:
    return (record >> THREAD_SHIFT).to(U32) & 1023


def site_of(record: Value) -> Value:
    return record >> SITE_SHIFT & MAX_SITES - 1


def is_read(record: Value) -> Value:
    return record & KIND_BITS < AccessKind.ATOMIC


def is_store(record: Value) -> Value:
    return record & (KIND_BITS - 1) == AccessKind.WRITE


def is_in_flight(record: Value) -> Value:
    return record >= IN_FLIGHT


def kinds_conflict(old: Value, new: Value, between_blocks: bool = False) -> Value:
    pairs = _CONFLICTS + _CONFLICTS_BETWEEN_BLOCKS * between_blocks
    bits = sum({1 << 8 * a + b for pair in pairs for a, b in (pair, pair[::-1])})
    return constant(bits, U64) >> (new & KIND_BITS) * 8 >> (old & KIND_BITS) & 1 != 0
