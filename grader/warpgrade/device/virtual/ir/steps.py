"""A kernel between PTX and the machine: basic blocks of steps, whose operands are rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from warpgrade.device.ptx.syntax import Register
from warpgrade.device.virtual.ir.costs import INTEGER, Cost
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.machine.state import AccessKind
from warpgrade.findings import Place


class Unsupported(Exception):
    """Raised for something that the virtual GPU cannot run. The message names it."""


@dataclass(frozen=True, slots=True)
class Constant:
    bits: int
    wide: bool = False


@dataclass(frozen=True, slots=True)
class Special:
    """A special register that stays the same while a thread lives, such as `%tid.x`."""

    name: str


@dataclass(frozen=True, slots=True)
class Argument:
    """Some bytes of the kernel's parameters."""

    offset: int
    size: int
    signed: bool
    wide: bool


Row = Register | Constant | Special | Argument
"""An operand. It has one value for each lane, and these lie side by side in the warp's memory."""

_UPDATES = ("add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas")
BLOCK_INDEX = [Special(f"%ctaid.{axis}") for axis in "xyz"]


def is_wide(row: Row) -> bool:
    if isinstance(row, Register):
        return row.type.endswith("64")
    return not isinstance(row, Special) and row.wide


class TaintRule(IntEnum):
    """How taint, which marks values from unwritten memory, passes from arguments to results."""

    MIX = 0
    OWN = 1  # the handler propagates taint itself
    ADDRESS = 2  # the first argument is an address or a branch's condition
    INDICES = 3  # every argument is part of an address
    SELECT = 4
    AND = 5  # of predicates: an untainted false gives an untainted result
    OR = 6
    COPY = 7  # like MIX, but computes nothing, so taint that is only copied stays so
    PACK = 8  # moves bits within a word: drops taint that is only copied, which may be padding
    GROUP = 9  # like MIX, but to every lane whose second argument, a mask, names a tainted one


@dataclass(frozen=True)
class Access:
    kind: AccessKind
    space: str
    """The PTX state space, or an empty string for a generic address."""
    element_bytes: int
    elements: int = 1
    counted: bool = True
    """False for accesses that a card would not make, such as to a call's parameters."""
    releases: bool = False
    """Whether the access also acts as a fence before it."""
    acquires: bool = False
    """Whether it also acts as a fence after it."""
    is_block_scoped: bool = False
    """Whether it is atomic, or a fence, only for the threads of its own block."""
    aggregates: bool = False
    """Whether the assembler combines the lanes' updates when they all use one address."""
    may_be_shared: bool = True
    """False if a generic address is known to lie in another space."""
    is_rewrite: bool = False
    """Whether its instruction has just written the same bytes, so that it adds no race."""

    @property
    def width(self) -> int:
        return self.element_bytes * self.elements


@dataclass
class Indexing:
    """An array's name and extents, from an index mark."""

    name: str
    extents: list[Row]


@dataclass(eq=False, slots=True)
class Step:
    """One instruction of the machine. A PTX instruction becomes any number of steps."""

    handler: Unit
    results: list[Register] = field(default_factory=list)
    arguments: list[Row] = field(default_factory=list)
    """For an access, the address comes first."""
    immediate: int = 0
    rule: TaintRule = TaintRule.MIX
    access: Access | None = None
    action: Callable[..., None] | None = None
    """The Python function to call with a `WarpContext`, for a step that is not all compiled."""
    is_copy: bool = False
    is_warp_barrier: bool = False
    indexing: Indexing | None = None
    opcode: str = ""
    """The opcode of the PTX instruction that the step is part of. `cost` is its cost."""
    cost: Cost = INTEGER
    place: Place | None = None
    is_in_library: bool = False
    """Whether it is a library's code in a library's kernel."""
    dynamic_arrays: frozenset[str] = frozenset()
    """In a module with several dynamic shared arrays, those that its line reads, or writes."""

    @property
    def is_fence(self) -> bool:
        """The immediate of a fence is 1 if its scope is the grid."""
        return self.opcode.startswith(("membar", "fence"))

    @property
    def is_barrier(self) -> bool:
        """Whether it is part of a barrier for the whole block, or for more."""
        return self.waits_for_phase or (self.opcode.startswith("bar") and not self.is_warp_barrier)

    @property
    def mixes_lanes(self) -> bool:
        """Whether one thread's argument goes into the results of others, as in a vote."""
        return self.opcode.startswith(("vote", "match", "redux", "bar.red", "barrier.red"))

    @property
    def joins_elements(self) -> bool:
        """Whether it puts its first two arguments side by side in a register, as two halves."""
        has_two = sum(isinstance(row, Register) for row in self.arguments[:2]) == 2
        return has_two and self.opcode.startswith(("mov.", "cvt.", "prmt.", "bfi."))

    @property
    def update(self) -> str:
        """The operation of an atomic update, such as "add" or "cas". Empty for any other step."""
        name, *modifiers = self.opcode.split(".")
        is_update = self.access and name in ("atom", "red")
        return next((word for word in modifiers if is_update and word in _UPDATES), "")

    @property
    def waits_for_phase(self) -> bool:
        """Whether it tests a barrier object, such as a `cuda::barrier`."""
        return self.opcode.startswith("mbarrier.test_wait")

    @property
    def is_async(self) -> bool:
        """Whether it is part of an asynchronous copy."""
        return self.opcode.startswith(("cp.async.ca", "cp.async.cg"))

    @property
    def bypasses_l1(self) -> bool:
        return self.opcode.startswith("cp.async.cg")

    @property
    def waits_for_copies(self) -> bool:
        return self.opcode.startswith("cp.async.wait")


class SourceInstruction(NamedTuple):
    """One instruction of the PTX text. The profile counts these, and not steps."""

    opcode: str
    place: Place | None
    cost: Cost


@dataclass(eq=False)
class BasicBlock:
    steps: list[Step] = field(default_factory=list)
    successors: list["BasicBlock"] = field(default_factory=list)
    """Empty at the kernel's end. With a `condition`: the block if it holds, then if not."""
    condition: Row | None = None
    place: Place | None = None
    """The source line of its last instruction."""
    instructions: list[SourceInstruction] = field(default_factory=list)
    resumes_at: "BasicBlock | None" = None
    """If the block ends in a call, the block to which that call returns."""
    returns: bool = False
    """Whether it is part of a function's return, which is a chain of branches to the callers."""
    ends_at_barrier: bool = False

    @property
    def local_successors(self) -> list["BasicBlock"]:
        """Its successors within its own function: calls are stepped over."""
        if self.resumes_at:
            return [self.resumes_at]
        return [after for after in self.successors if after.returns or not self.returns]

    @property
    def ends_in_branch(self) -> bool:
        """Whether it ends in a conditional branch, and not just in a predicated instruction."""
        last = self.instructions[-1].opcode if self.instructions else ""
        return bool(self.condition) and last.startswith("bra")


@dataclass(frozen=True)
class Loop:
    blocks: tuple[BasicBlock, ...]
    """The loop's basic blocks, starting with its header."""
