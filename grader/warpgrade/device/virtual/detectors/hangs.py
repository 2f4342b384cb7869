"""Kernels that never end: a block that exceeds its budget of instructions, or a deadlock."""

from typing import NoReturn

from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.ir.steps import Loop
from warpgrade.device.virtual.machine.state import Status, lanes_of
from warpgrade.device.virtual.runtime.run import Run
from warpgrade.device.virtual.runtime.slots import BlockSlot
from warpgrade.findings import Place
from warpgrade.protocol.commands import DeviceError

PYTHON_CALL_INSTRUCTIONS = 2000
"""How many instructions a call to Python counts as, so that the budget also limits time."""

_DEADLOCK_TURNS = 200
"""After this many turns of each slot with no change in memory, a wait counts as a deadlock."""
_MISSING_WRITE = (
    "waits in this loop for a write that never comes. Check that the flag is set or the lock "
    "released on every path, and never wait for a block that may not have started."
)
_MISSING_ARRIVAL = (
    "waits at this barrier for an arrival that never comes. Each phase needs as many arrivals as "
    "the count that the barrier was given, and a thread that leaves early must call "
    "arrive_and_drop()."
)


def _waits_at_barrier_object(run: Run, slot: BlockSlot) -> bool:
    program = run.program
    polls = {warp.pcs[lane] - 1 for warp in slot.warps for lane in lanes_of(warp.sleeping)}
    loops = (loop for loop in program.loops if polls.intersection(program.spans[loop.blocks[0]]))
    return any(
        step.waits_for_phase for block in next(loops, Loop(())).blocks for step in block.steps
    )


def _loop_line(loop: Loop) -> Place | None:
    """The source line that decides whether the loop repeats."""
    inside = set(loop.blocks)
    exits = [block.place for block in loop.blocks if set(block.successors) - inside]
    anywhere = [each.place for block in loop.blocks for each in block.instructions]
    return min(filter(None, exits), default=None) or min(filter(None, anywhere), default=None)


class Hangs(Detector):
    def before_run(self, run: Run) -> None:
        self._changes, self._idle_turns = -1, 0
        self._halfway: tuple[int, list[int]] | None = None
        """A block's number, and each loop's iterations when half of the limit was used."""

    def on_pause(self, run: Run, slot: BlockSlot, status: int) -> None:
        if slot.block.running:
            self._check_budget(run, slot)
        if status == Status.STALLED:
            self._check_deadlock(run, slot)

    def _check_budget(self, run: Run, slot: BlockSlot) -> None:
        block = slot.block
        budget = run.settings.instruction_budget
        spent = run.instructions_run() - block.started_at
        spent += block.python_calls * PYTHON_CALL_INSTRUCTIONS
        if spent < budget // 2:
            return
        if self._halfway is None or self._halfway[0] != block.index:
            self._halfway = block.index, self._iterations(run)
        if spent > budget:
            self._report_hang(
                run,
                slot,
                self._halfway[1],
                f"is still in this loop after its block has run {budget:,} instructions. Check "
                "that every path through the loop brings it nearer its end, or spread the work "
                "over more blocks.",
            )

    def _check_deadlock(self, run: Run, slot: BlockSlot) -> None:
        if run.machine.changes != self._changes:
            self._changes, self._idle_turns = run.machine.changes, 0
        self._idle_turns += 1
        if self._idle_turns == _DEADLOCK_TURNS * run.slot_count // 2:
            self._halfway = -1, self._iterations(run)
        if self._idle_turns > _DEADLOCK_TURNS * run.slot_count:
            self._report_hang(
                run,
                slot,
                self._halfway[1] if self._halfway else self._iterations(run),
                _MISSING_ARRIVAL if _waits_at_barrier_object(run, slot) else _MISSING_WRITE,
            )

    def _iterations(self, run: Run) -> list[int]:
        program = run.program
        heads = (program.spans[loop.blocks[0]].start for loop in program.loops)
        return [program.tallies[head].executions for head in heads]

    def _report_hang(self, run: Run, slot: BlockSlot, before: list[int], what: str) -> NoReturn:
        # Inner loops are listed first. The outermost that is still iterating is the endless one.
        counts = zip(run.program.loops, before, self._iterations(run), strict=True)
        turning = [_loop_line(loop) for loop, earlier, now in counts if now > earlier + 1]
        place = next(filter(None, reversed(turning)), run.launch.origin)
        threads = (
            warp.first_thread + lane
            for warp in slot.warps
            for lane in lanes_of(
                warp.mask & (warp.parked | warp.sleeping) or warp.parked | warp.sleeping
            )
        )
        message = f"{run.thread_name(next(threads, 0), slot.block.index).capitalize()} {what}"
        run.report("hang", place, message)
        raise DeviceError("CUDA_ERROR_LAUNCH_TIMEOUT", message)
