"""Kernels that never end: a budget of instructions for each block, and deadlocked waiting."""

from typing import TYPE_CHECKING, NoReturn

from warpgrade.device.virtual.program.layout import Loop
from warpgrade.device.virtual.residents import Resident
from warpgrade.device.virtual.scene import lanes_of
from warpgrade.findings import Place
from warpgrade.protocol.commands import DeviceError

if TYPE_CHECKING:
    from warpgrade.device.virtual.run import Run

PYTHON_CALL_INSTRUCTIONS = 2000
"""What a call to Python counts for, so that the budget bounds time as well."""

_DEADLOCK_TURNS = 200
"""Turns for each resident block, with nothing changing in memory. A bounded wait is shorter."""


def _head(loop: Loop) -> Place | None:
    """The line that decides whether it goes round again."""
    inside = set(loop.blocks)
    exits = [block.place for block in loop.blocks if set(block.successors) - inside]
    anywhere = [place for block in loop.blocks for _, place in block.instructions]
    return min(filter(None, exits), default=None) or min(filter(None, anywhere), default=None)


class Watchdog:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._changes, self._idle_turns = -1, 0
        self._halfway: tuple[int, list[int]] | None = None

    def check(self, resident: Resident) -> None:
        run, block = self._run, resident.block
        budget = run.settings.instruction_budget
        spent = run.instructions_run() - block.started_at
        spent += block.python_calls * PYTHON_CALL_INSTRUCTIONS
        if not block.running or spent < budget // 2:
            return
        if self._halfway is None or self._halfway[0] != block.index:
            self._halfway = block.index, self._rounds()
        if spent > budget:
            self._give_up(
                resident,
                self._halfway[1],
                f"is still in this loop after its block has run {budget:,} instructions. Check "
                "that every path through the loop brings it nearer its end, or spread the work "
                "over more blocks.",
            )

    def stalled(self, resident: Resident, places: int) -> None:
        if self._run.machine.changes != self._changes:
            self._changes, self._idle_turns = self._run.machine.changes, 0
        self._idle_turns += 1
        if self._idle_turns == _DEADLOCK_TURNS * places // 2:
            self._halfway = -1, self._rounds()
        if self._idle_turns > _DEADLOCK_TURNS * places:
            self._give_up(
                resident,
                self._halfway[1] if self._halfway else self._rounds(),
                "waits in this loop for a write that never comes. Check that the flag is set or "
                "the lock released on every path, and never wait for a block that may not have "
                "started.",
            )

    def _rounds(self) -> list[int]:
        program = self._run.program
        heads = (program.spans[loop.blocks[0]].start for loop in program.loops)
        return [program.tallies[head].executions for head in heads]

    def _give_up(self, resident: Resident, before: list[int], what: str) -> NoReturn:
        run = self._run
        # Loops come inner before outer, and the outermost that is still turning is the endless one.
        counts = zip(run.program.loops, before, self._rounds(), strict=True)
        turning = [_head(loop) for loop, earlier, now in counts if now > earlier + 1]
        place = next(filter(None, reversed(turning)), run.launch.origin)
        threads = (
            warp.first_thread + lane
            for warp in resident.warps
            for lane in lanes_of(
                warp.mask & (warp.parked | warp.sleeping) or warp.parked | warp.sleeping
            )
        )
        message = f"{run.thread_name(next(threads, 0), resident.block.index).capitalize()} {what}"
        run.report("hang", place, message)
        raise DeviceError("CUDA_ERROR_LAUNCH_TIMEOUT", message)
