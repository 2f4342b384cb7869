"""A linked kernel, and where its shared and local variables lie."""

import ctypes
from collections.abc import Mapping
from dataclasses import dataclass, field

from warpgrade.device.ptx.syntax import Variable, aligned
from warpgrade.device.virtual.ir.declarations import Declaration
from warpgrade.device.virtual.ir.steps import BasicBlock, Loop, Row, Step, Unsupported
from warpgrade.device.virtual.machine import addresses
from warpgrade.device.virtual.machine.state import Instruction, Space, Tally, Timing

MAX_LOCAL_BYTES = 512 * 2**10
"""The limit on each thread's local memory, as on a card."""
RESERVED_SHARED = Variable("the scratch memory of cooperative groups", "shared", "b8", 288, 8)
"""For tiles of several warps. A card keeps it for each block, beside what the kernel asks for."""


@dataclass(frozen=True)
class VariableSlot:
    name: str
    slot: int
    space: Space
    size: int
    piece_bytes: int = 0
    """If set, the lanes' copies of a local variable are interleaved in pieces of this size."""


@dataclass
class Storage:
    variables: dict[str, VariableSlot] = field(default_factory=dict)
    stack_bytes: int = 0
    dynamic_name: str = ""
    declarations: Mapping[str, Declaration] = field(default_factory=dict)
    is_checked_cpp: bool = False
    plain_shared_bytes: int | None = None
    """What a card would reserve, if this build keeps arrays that the optimiser removes."""

    def address(self, key: str, variable: Variable) -> int:
        """A variable's address. It gets a slot on first use, so unused variables cost nothing."""
        if variable.space == "shared" and variable.extern:
            self.dynamic_name = variable.name
            return addresses.start_of(addresses.DYNAMIC_SHARED_SLOT)
        if key not in self.variables:
            space, slots = {
                "shared": (Space.SHARED, addresses.SHARED_SLOTS),
                "local": (Space.LOCAL, addresses.LOCAL_SLOTS),
            }[variable.space]
            slot = slots[1] + len(self.of(space))
            if slot not in slots:
                raise Unsupported(f"more than {len(slots) - 1} {variable.space} variables")
            self.variables[key] = VariableSlot(variable.name, slot, space, variable.size)
        return addresses.start_of(self.variables[key].slot)

    def of(self, space: Space) -> list[VariableSlot]:
        return [variable for variable in self.variables.values() if variable.space == space]

    def bytes_of(self, space: Space) -> int:
        if space == Space.SHARED and self.plain_shared_bytes is not None:
            return self.plain_shared_bytes
        own = (variable for variable in self.of(space) if variable.name != RESERVED_SHARED.name)
        return sum(aligned(variable.size, 4) for variable in own)


@dataclass(frozen=True, eq=False)
class Program:
    """A kernel that is ready to run. `steps`, `instructions` and `tallies` share their indices."""

    blocks: list[BasicBlock]
    loops: list[Loop]
    storage: Storage
    rows: dict[Row, int]
    """The offset of each row from the start of a warp."""
    warp_bytes: int
    steps: list[Step]
    instructions: ctypes.Array[Instruction]
    tallies: ctypes.Array[Tally]
    timings: ctypes.Array[Timing]
    """One for each basic block. They stay empty in a checked build, which is never timed."""
    spans: dict[BasicBlock, range]
    """The indices of each basic block's steps."""
    entry: int
    written_pointers: set[frozenset[Row]]
    """For each write to global memory, the arguments and constants that its address comes from."""
    narrow_shared: bool
    """Whether any access to shared memory may be narrower than a word."""
    has_copies: bool
    """Whether it has any form of `cp.async`."""
    sites: list[Step] = field(default_factory=list)
    """An access for each site number that the race detector records."""
