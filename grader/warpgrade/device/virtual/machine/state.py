"""The structures that compiled code and Python share.

Each operand has a *row* in its warp: one value for each lane. Each byte of global memory also has
*shadow* bytes for the detectors: 6 of race cells, 1 of taint and half a byte of footprint. Shadow
pages that are never touched take no memory.
"""

import ctypes
from ctypes import POINTER, c_int64, c_uint8, c_uint32, c_uint64
from enum import IntEnum

from warpgrade.model.kernel import INSTRUCTION_UNITS

WARP = 32
ALL_LANES = 2**WARP - 1
MAX_BLOCK_WARPS = 32
MAX_OPERANDS = 10
NOWHERE = 2**32 - 1
"""A program counter that is beyond every instruction."""
ROW_ALIGNMENT = 64
POISON = 0xFF
"""The byte that fills memory before it is written: NaN as a float, -1 as an integer."""
NEVER_WRITTEN = 1
"""The taint of a byte that nothing has written."""
CELL_BYTES = 24
"""The size of a race cell, which holds three access records."""
LINE_BYTES = 4 * WARP
"""How much of global memory one summary of race cells stands for."""
SLACK_BYTES = 128
"""Padding at the end of every buffer, since a load may read 16 elements and keep only one."""
COPY_FLIGHT = 32
"""The flight of all a warp's asynchronous copies. Lower ones are of loads, and 0 is none."""
TIMED_GROUPS = 16
"""The latest groups of copies, whose flights follow that one as a ring."""
TIMED_PHASES = 32
"""How many barrier objects have flights of their own."""
WORK_PER_SECTOR = 256
"""Work is a time: L2 delivers one sector to an SM during this much of it."""
_UNITS = len(INSTRUCTION_UNITS)


class Space(IntEnum):
    GLOBAL = 0
    CONSTANT = 1
    SHARED = 2
    LOCAL = 3


class AccessKind(IntEnum):
    """What an access does. The order matters: reads come before `ATOMIC`, and writes after it."""

    READ = 0
    VOLATILE_READ = 1
    POLL = 2  # an atomic load, or a load that is meant to see another thread's write
    ATOMIC = 3
    WRITE = 4
    VOLATILE_WRITE = 5


class SharedCheck(IntEnum):
    """What an access to shared memory may race with, as `Instruction.may_race_in_shared` says."""

    NOTHING = 0
    ANYTHING = 1
    COPIES = 2  # only an asynchronous copy that is in flight, which outlasts barriers


class Event(IntEnum):
    """Why compiled code calls Python."""

    RUN_ACTION = 0
    BAD_ADDRESS = 1
    BAD_INDEX = 2
    CONFLICT = 3
    READ_UNWRITTEN = 4
    USED_UNWRITTEN = 5
    READ_IDLE_LANE = 6
    OUTSIDE_MASK = 7
    STUCK_WARP = 8
    SPLIT_BARRIER = 9
    STRONG_ACCESS = 10  # a volatile or atomic access
    FENCE = 11
    CHECK_FAILED = 12  # the test of a `LaneCheck` detector
    MASKED_OFF = 13


class Status(IntEnum):
    """Why `run_blocks` returned."""

    FINISHED = 0
    OUT_OF_FUEL = 1
    STALLED = 2
    AT_GRID_BARRIER = 3


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Region(ctypes.Structure):
    """One allocation or variable. `machine.addresses` says how an address finds its region."""

    _fields_ = [
        ("start", c_uint64),
        ("size", c_int64),
        # Host addresses of its bytes and their shadows, counted from `Warp.bases[space]`.
        *_fields(c_uint64, "data taint cells summaries sectors footprint"),
        ("space", c_uint32),
        ("lane_stride", c_uint32),  # bytes between two threads' copies of a local variable
        ("interleaved_bits", c_uint32),  # of an offset, those that count pieces of `lane_stride`
        ("dirty", c_uint32),  # whether any byte may be unwritten
        ("watched", c_uint32),  # the last launch that may write to it
        ("only_atomics", c_uint32),  # the last launch whose accesses to it cannot conflict at all
        ("grain", c_uint32),  # log2 of the bytes that share a race cell
        ("touched", c_uint32),  # whether its footprint has marks
    ]


class Tally(ctypes.Structure):
    """The counters of one instruction in one launch."""

    _fields_ = [
        *_fields(c_uint64, "executions lanes divergences faults reported origin used_unwritten"),
        ("bad_address", c_uint64),  # of its first fault
        ("view", c_uint64),  # for a check of the `views` detector, where its limits are
        *_fields(c_uint64, "global_requests global_bytes sectors fewest_sectors cache_lines"),
        *_fields(c_uint64, "new_sectors l2_sectors dram_reads dram_writes"),
        *_fields(c_uint64, "shared_requests shared_load_bytes wavefronts fewest_wavefronts"),
        *_fields(c_uint64, "local_requests local_sectors constant_requests constant_replays"),
        *_fields(c_uint64, "global_atomics shared_atomics atomic_conflicts"),
        *_fields(c_uint64, "global_atomic_passes shared_atomic_passes"),
        # The costliest request, kept to show the student.
        *_fields(c_uint64, "worst_cost worst_mask worst_space"),
        ("worst_offsets", c_uint32 * WARP),
    ]


class Timing(ctypes.Structure):
    """How a basic block waits for loads, and what it gives the SM to do meanwhile."""

    _fields_ = [
        ("load_stages", c_uint32),  # how many of its own global loads wait on one another in it
        ("slack", c_uint32),  # the fewest cycles between one of those and its first use
        ("awaited", c_uint32),  # a bit for each flight of earlier loads that it uses
        ("first_uses", c_uint32 * COPY_FLIGHT),  # of each of those, in cycles from its start
        ("work", c_uint32 * _UNITS),  # for each of `INSTRUCTION_UNITS`
    ]


class Instruction(ctypes.Structure):
    """A step as compiled code reads it."""

    _fields_ = [
        ("handlers", c_uint64 * 2),  # indexed by `Warp.tainted`
        ("operands", c_uint32 * MAX_OPERANDS),  # offsets of rows from the warp, results first
        ("immediate", c_int64),
        ("tally", POINTER(Tally)),
        ("index", c_uint32),
        ("targets", c_uint32 * 2),  # where a branch goes if taken, and if not
        ("record_bits", c_uint32),  # an access's site and kind, as the race detector records them
        ("cycles", c_uint32),  # from here to the end of its basic block, without global loads
        ("timing", c_uint32),  # at the start of a basic block, its index in `Machine.timings`
        *_fields(c_uint8, "results arguments taint_rule element_bytes width"),
        *_fields(c_uint8, "may_race_in_shared acquires releases counted aggregates only_copied"),
        ("stores_input", c_uint8),  # whether a store's value may be computed from global memory
        *_fields(c_uint8, "mixes_lanes joins_elements bypasses_l1"),
        ("flight", c_uint8),  # the one that a load joins, if its own basic block does not use it
        ("stages_before", c_uint8),  # the stages of its basic block that such a load must follow
    ]


class Machine(ctypes.Structure):
    _fields_ = [
        ("program", POINTER(Instruction)),
        ("regions", POINTER(Region)),
        ("host", c_uint64),
        ("fuel", c_int64),  # instructions left before Python gets a turn
        ("granted", c_int64),  # all fuel so far, so `granted - fuel` instructions have run
        ("slept", c_uint64),
        ("time", c_uint64),  # a logical clock that ticks whenever threads synchronise
        ("floor", c_uint64),  # global accesses before this time cannot race with later ones
        ("changes", c_uint64),  # counts the writes that a spinning thread could be waiting for
        *_fields(c_uint64, "next_block block_count block_starts last_block_start"),
        ("order_key", c_uint64),  # draws the order of blocks and warps; 0 for the usual order
        ("block_order", c_uint64),  # the address of the blocks' indices, in the order of starting
        ("is_reversed", c_uint32),  # whether blocks and warps go backwards where nothing is drawn
        ("lane_flip", c_uint32),  # a warp's atomics apply in ascending order of `lane ^ lane_flip`
        *_fields(c_uint32, "checking counting tracing launch watch released"),
        *_fields(c_uint32, "entry local_bytes stack_bytes taint_bytes"),
        ("contests", c_uint64),  # the address of the table of racing reads, once there is one
        ("contest_count", c_uint32),  # of the entries in that table
        ("followed_site", c_uint32),  # in a second run, 1 more than the site of the racing reads
        ("tainted_rows", c_uint64),  # the address of the numbers of rows that start out tainted
        *_fields(c_uint32, "tainted_row_count row_origin"),
        ("trusted", c_uint32),  # whether the kernel is one of `Symbols.trusted`
        ("in_step", c_uint32),  # whether a warp's load is done before any of its lanes goes on
        ("grid", c_uint32 * 3),
        ("block_index_rows", c_uint32 * 3),
        ("offsets", c_uint32 * WARP),  # each lane's offset in the region that is being accessed
        # For the time model. Cache sizes are in sectors, and a cache's clock ticks for each sector
        # that it brings in.
        *_fields(c_uint32, "l1_clock l1_sectors l2_clock l2_sectors"),
        *_fields(c_uint32, "l1_cycles l2_cycles dram_cycles"),
        *_fields(c_uint64, "atomic_counts hottest_address"),
        ("shared_touched", c_uint64),  # the most bytes of shared memory that a block has written
        *_fields(c_uint64, "block_cycles longest_block busiest_block"),
        ("timings", POINTER(Timing)),
        ("flight_cycles", c_uint64),  # that all warps have waited for flights
        ("unhidden_copy_bytes", c_uint64),
        ("exposed", c_uint64 * _UNITS),  # the work that each unit lacked to cover awaited sectors
    ]


class Block(ctypes.Structure):
    """The state of the block that is running in a block slot."""

    _fields_ = [
        ("machine", POINTER(Machine)),
        *_fields(c_uint64, "warps warp_bytes shared shared_bytes index"),
        ("sequence", c_uint64),  # its place in the order of starting; `index` is that in the grid
        ("since", c_uint64),  # the time at which it last started or resumed
        ("barrier_time", c_uint64),
        ("copies", c_uint64),  # the address of its `BlockCopies`, if the kernel has `cp.async`
        ("started_at", c_int64),  # the instruction count at its start
        *_fields(c_uint32, "warp_count running fenced python_calls turns"),
        ("paused_at", c_uint32),  # a bit for each atomic that a drawn order has paused it after
        ("is_held", c_uint32),  # whether it must let the other blocks run first
        *_fields(c_uint32, "votes voters counted_votes counted_voters"),
        # The rest is for `machine.clock`. First come places in the block's queue of sectors.
        *_fields(c_uint64, "requested awaited"),
        ("served", c_uint64 * _UNITS),  # how far each unit's work has let it move, as work
        ("work", c_uint64 * _UNITS),  # since the last barrier
        *_fields(c_uint64 * TIMED_PHASES, "arrivals queued"),  # as in `Warp`, of barrier objects
    ]


class Warp(ctypes.Structure):
    """The state of one warp. Its rows follow it in memory.

    Each live lane is in exactly one of `mask`, `parked`, `blocked`, `waiting` and `sleeping`.
    """

    _fields_ = [
        ("machine", POINTER(Machine)),
        ("block", POINTER(Block)),
        ("mask", c_uint32),  # running now
        ("parked", c_uint32),  # ready to run
        ("blocked", c_uint32),  # at a block's barrier
        ("waiting", c_uint32),  # at a warp operation, for the other lanes of its mask
        ("sleeping", c_uint32),  # spinning, and letting the others run
        *_fields(c_uint32, "live lanes first_thread next_parked tainted agreed spins"),
        *_fields(c_uint64, "seen_changes sync_time exchange_time lane_clocks taints"),
        ("bases", c_uint64 * len(Space)),
        ("pcs", c_uint32 * WARP),
        # For each warp of the block, the time up to which flags order its accesses before ours.
        ("acquired", c_uint64 * MAX_BLOCK_WARPS),
        # The rest is for `machine.clock`.
        ("cycles", c_uint64),
        *_fields(c_uint32, "load_stages slack load_cycles"),  # of the current basic block
        ("groups", c_uint32),  # of copies, committed so far
        # For each flight, the cycle at which it lands, and its end in the block's queue of sectors.
        *_fields(c_uint64 * (COPY_FLIGHT + 1 + TIMED_GROUPS), "arrivals queued"),
        # Running totals of the bytes of its asynchronous copies: now, at its last wait or read of
        # shared memory, at each group's commit, and when each barrier object took them on.
        *_fields(c_uint64, "copied settled"),
        ("copied_by_group", c_uint64 * TIMED_GROUPS),
        ("copied_by_phase", c_uint64 * TIMED_PHASES),
    ]


class Taint(ctypes.Structure):
    """Which lanes of a register hold a value from unwritten memory, and where it was read."""

    _fields_ = [("lanes", c_uint32), ("origin", c_uint32)]


def lanes_of(mask: int) -> list[int]:
    return [lane for lane in range(WARP) if mask >> lane & 1]
