"""The exact counters of each source line, from a finished launch's tallies."""

from collections import Counter, defaultdict

from warpgrade.device.virtual.detectors.shadows.cells import Kind
from warpgrade.device.virtual.machine.state import WARP, Space, Tally
from warpgrade.device.virtual.profile.outline import outline_of
from warpgrade.device.virtual.program.steps import Access, BasicBlock
from warpgrade.device.virtual.run import Run
from warpgrade.findings import Place
from warpgrade.model.cards import SECTOR_BYTES
from warpgrade.model.memory import Verb
from warpgrade.protocol.ledger import Request

_AS_TALLIED = (
    "global_requests", "l2_sectors", "shared_requests", "local_requests", "local_sectors",
    "constant_requests", "constant_replays", "global_atomics", "shared_atomics", "atomic_conflicts",
)  # fmt: skip


def verb_of(access: Access) -> Verb:
    if access.kind == Kind.ATOMIC:
        return "atomic"
    return "load" if access.kind < Kind.ATOMIC else "store"


def ends_in_branch(block: BasicBlock) -> bool:
    """A predicated instruction ends a block too, but is no branch."""
    last = block.instructions[-1][0] if block.instructions else ""
    return bool(block.condition) and last.startswith("bra")


def count_lines(run: Run) -> dict[Place | None, Counter[str]]:
    program, outline, origin = run.program, outline_of(run.program), run.launch.origin
    lines: dict[Place | None, Counter[str]] = defaultdict(Counter)
    for block, span in program.spans.items():
        head = program.tallies[span.start]
        executions, lanes = head.executions, head.lanes
        if not executions:
            continue
        for piece in outline.slices[block]:
            line = lines[piece.place or origin]
            line["instructions"] += executions * piece.kinds.total()
            line["thread_instructions"] += lanes * piece.kinds.total()
            line["flops"] += lanes * piece.flops
            for kind, count in piece.kinds.items():
                name = "barriers" if kind == "barrier" else f"{kind}_instructions"
                line[name] += executions * count
        for index in outline.accesses[block]:
            step = program.steps[index]
            assert step.access
            lines[run.place_of(step)].update(_of_access(program.tallies[index], step.access))
        if ends_in_branch(block):
            split = program.tallies[span[-1]].divergences
            lines[block.place or origin].update(branches=executions, divergent_branches=split)
    return lines


def _of_access(tally: Tally, access: Access) -> dict[str, int]:
    counters = {name: getattr(tally, name) for name in _AS_TALLIED} | {
        "global_sectors": tally.sectors,
        "excess_sectors": tally.sectors - tally.fewest_sectors,
        "dram_bytes": (tally.dram_reads + tally.dram_writes) * SECTOR_BYTES,
        "shared_wavefronts": tally.wavefronts,
        "bank_conflicts": tally.wavefronts - tally.fewest_wavefronts,
    }
    if (verb := verb_of(access)) != "atomic":
        counters[f"global_{verb}_requests"] = tally.global_requests
        counters[f"global_{verb}_sectors"] = tally.sectors
    return counters


def worst_request(tally: Tally, access: Access) -> Request:
    offsets, mask = tally.worst_offsets[:], tally.worst_mask
    return Request(
        "shared" if tally.worst_space == Space.SHARED else "global",
        access.width,
        tuple(offsets[lane] if mask >> lane & 1 else None for lane in range(WARP)),
        tally.worst_cost,
    )
