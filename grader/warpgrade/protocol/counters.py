"""The counters: each is declared once here, for the virtual GPU, for budgets and for the docs."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from warpgrade.protocol.ledger import Entry

Scope = Literal["line", "launch", "program"]


@dataclass(frozen=True)
class Counter:
    description: str
    nsight: str = ""
    """The nearest metric of Nsight Compute, if it has one. Braces list terms to add up."""
    scope: Scope = "line"
    """The smallest unit for which the counter has a value."""
    join: Callable[[float, float], float] = operator.add
    """Combines the values of two lines, or of two launches."""
    ratio_of: tuple[str, str] | None = None
    """The names of the numerator and the denominator, if the counter is a ratio."""


_REQUESTS = "l1tex__t_requests_pipe_lsu_mem_{}.sum".format
_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_{}.sum".format
_PIPE = "smsp__inst_executed_pipe_{}.sum".format

COUNTERS = {
    "global_requests": Counter(
        "warp-wide loads, stores and atomics in global memory",
        _REQUESTS("global_op_{ld,st,atom,red}"),
    ),
    "global_load_requests": Counter("warp-wide global loads", _REQUESTS("global_op_ld")),
    "global_store_requests": Counter("warp-wide global stores", _REQUESTS("global_op_st")),
    "global_sectors": Counter(
        "32-byte sectors that global requests touch", _SECTORS("global_op_{ld,st,atom,red}")
    ),
    "global_load_sectors": Counter("sectors that global loads touch", _SECTORS("global_op_ld")),
    "global_store_sectors": Counter("sectors that global stores touch", _SECTORS("global_op_st")),
    "excess_sectors": Counter(
        "sectors beyond the fewest that would hold the bytes asked for",
        "derived__memory_l2_theoretical_sectors_global_excessive",
    ),
    "sectors_per_request": Counter(
        "sectors for each global request: 4 for coalesced float32, 32 for strided",
        "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio",
        ratio_of=("global_sectors", "global_requests"),
    ),
    "global_bytes": Counter("bytes that global requests ask for, each once in a request"),
    "register_load_bytes": Counter("bytes that global loads ask for, other than by `cp.async`"),
    "unhidden_copy_bytes": Counter(
        "bytes of `cp.async` that a warp waits for with no shared load since their start",
        scope="launch",
    ),
    "bytes_per_sector": Counter(
        "bytes used of each sector touched: 32 if coalesced, 4 for strided float32",
        "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio",
        ratio_of=("global_bytes", "global_sectors"),
    ),
    "wasted_bytes": Counter("bytes that global requests leave unused in their sectors"),
    "touched_bytes": Counter("bytes of the sectors that a launch touches, each sector once"),
    "l2_sectors": Counter("sectors that go past the modelled L1 cache", "lts__t_sectors.sum"),
    "dram_bytes": Counter(
        "bytes of device memory read and written, past the modelled caches",
        "dram__bytes_{read,write}.sum",
    ),
    "shared_requests": Counter(
        "warp-wide loads, stores and atomics in shared memory",
        "smsp__inst_executed_op_shared_{ld,st,atom}.sum",
    ),
    "shared_load_bytes": Counter(
        "bytes that lanes load from shared memory, a broadcast once for each"
    ),
    "shared_wavefronts": Counter(
        "passes over the 32 banks that shared requests take",
        "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    ),
    "bank_conflicts": Counter(
        "passes beyond the fewest that the requests could take",
        "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    ),
    "bank_conflicts_per_request": Counter(
        "extra passes for each shared request: 0 at best, 31 at worst",
        ratio_of=("bank_conflicts", "shared_requests"),
    ),
    "local_requests": Counter(
        "warp-wide accesses to arrays in local memory", _REQUESTS("local_op_{ld,st}")
    ),
    "local_sectors": Counter("sectors that local requests touch", _SECTORS("local_op_{ld,st}")),
    "constant_requests": Counter("warp-wide loads from constant memory"),
    "constant_replays": Counter("different addresses, after the first, in each of those loads"),
    "global_atomics": Counter("atomic operations on global memory, one for each thread"),
    "shared_atomics": Counter("atomic operations on shared memory, one for each thread"),
    "atomic_conflicts": Counter("atomics on an address that an earlier lane of the warp updates"),
    "hottest_atomics": Counter(
        "global atomics that take turns at the busiest 64 bytes", scope="launch"
    ),
    "branches": Counter("conditional branches, one for each warp", "smsp__sass_branch_targets.sum"),
    "divergent_branches": Counter(
        "branches at which a warp's lanes go different ways",
        "smsp__sass_branch_targets_threads_divergent.sum",
    ),
    "active_lanes": Counter(
        "lanes at work in the average instruction, of 32",
        "smsp__thread_inst_executed_per_inst_executed.ratio",
        ratio_of=("thread_instructions", "instructions"),
    ),
    "barriers": Counter("block barriers, one for each warp that reaches them"),
    "instructions": Counter(
        "PTX instructions, one for each warp that runs them", "smsp__inst_executed.sum"
    ),
    "thread_instructions": Counter(
        "PTX instructions, one for each thread", "smsp__thread_inst_executed.sum"
    ),
    "integer_instructions": Counter("integer arithmetic, logic and selection", _PIPE("alu")),
    "float16_instructions": Counter("arithmetic in float16 and bfloat16", _PIPE("fp16")),
    "float32_instructions": Counter("arithmetic in float32", _PIPE("fma")),
    "float64_instructions": Counter(
        "arithmetic in float64, and conversions to and from it", _PIPE("fp64")
    ),
    "special_instructions": Counter(
        "divisions, roots, exponentials and sines below float64", _PIPE("xu")
    ),
    "conversion_instructions": Counter("conversions to and from the narrower floats", _PIPE("xu")),
    "tensor_instructions": Counter("matrix products on tensor cores", _PIPE("tensor")),
    "memory_instructions": Counter("loads, stores and atomics", _PIPE("lsu")),
    "warp_instructions": Counter("shuffles, votes and other operations across a warp"),
    "control_instructions": Counter("branches, calls, returns and fences", _PIPE("cbu")),
    "move_instructions": Counter("moves and reads of parameters, which mostly cost nothing"),
    "flops": Counter(
        "floating-point operations of all threads; a multiply-add is two",
        "smsp__sass_thread_inst_executed_op_{fadd,fmul,ffma}_pred_on.sum",
    ),
    "non_tensor_flops": Counter("floating-point operations outside tensor cores"),
    "serial_flops": Counter(
        "floating-point operations for each block in code that only single lanes run",
        "",
        "launch",
        max,
    ),
    "registers": Counter(
        "registers for each thread", "launch__registers_per_thread", "launch", max
    ),
    "shared_bytes": Counter(
        "shared memory for each block",
        "launch__shared_mem_per_block_{static,dynamic}",
        "launch",
        max,
    ),
    "shared_touched_bytes": Counter(
        "shared memory that a block really writes, each byte once", "", "launch", max
    ),
    "shared_unused_bytes": Counter(
        "shared memory that a block has and never writes, such as padding", "", "launch", max
    ),
    "local_bytes": Counter(
        "local memory for each thread, spills included", "launch__stack_size", "launch", max
    ),
    "spill_bytes": Counter(
        "bytes in the spill stores and loads that the assembler adds", "", "launch", max
    ),
    "occupancy": Counter(
        "the percentage of an SM's warps that the kernel's blocks can fill",
        "sm__maximum_warps_per_active_cycle_pct",
        "launch",
        min,
    ),
    "blocks": Counter("blocks in the grid", "launch__grid_size", "launch", max),
    "threads": Counter("threads in the grid", "launch__thread_count", "launch", max),
    "launches": Counter("kernel launches", scope="program"),
    "bytes_to_device": Counter("bytes copied from the host", scope="program"),
    "bytes_to_host": Counter("bytes copied to the host", scope="program"),
    "pageable_bytes": Counter("bytes copied either way without pinned memory", scope="program"),
    "peak_device_bytes": Counter(
        "the most device memory allocated at once", scope="program", join=max
    ),
    "allocations": Counter("requests to the driver for device memory", scope="program"),
    "held_device_bytes": Counter(
        "device memory that the program still holds at the end", scope="program"
    ),
}
_RATIOS = {name: counter.ratio_of for name, counter in COUNTERS.items() if counter.ratio_of}


def combine(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Combine sets of counters with each one's `join`, and recompute the ratios from the sums."""
    combined: dict[str, float] = {}
    for part in parts:
        for name, value in part.items():
            known = name in combined and name in COUNTERS
            combined[name] = COUNTERS[name].join(combined[name], value) if known else value
    for name, (above, below) in _RATIOS.items():
        if below in combined:
            combined[name] = combined.get(above, 0) / combined[below] if combined[below] else 0.0
    return combined


def totals(entries: tuple[Entry, ...], peak_bytes: int, held_bytes: int = 0) -> dict[str, float]:
    copies = [entry for entry in entries if entry.kind in ("upload", "download")]
    return combine(entry.profile.counters for entry in entries if entry.profile) | {
        "launches": sum(entry.kind == "launch" for entry in entries),
        "bytes_to_device": sum(copy.size for copy in copies if copy.kind == "upload"),
        "bytes_to_host": sum(copy.size for copy in copies if copy.kind == "download"),
        "pageable_bytes": sum(copy.size for copy in copies if not copy.pinned),
        "peak_device_bytes": peak_bytes,
        "allocations": sum(entry.kind == "allocate" for entry in entries),
        "held_device_bytes": held_bytes,
    }
