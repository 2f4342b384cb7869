"""The grid's barrier: a block or threads that skip it, and a launch that is not cooperative.

Numba calls the barrier as a function, and the scheduler pauses the block there. C++ compiles it
into the kernel: a trap if the launch has no workspace, a block barrier, an atomic by which thread 0
counts its block as arrived, a wait for the other blocks, and a second block barrier.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NoReturn

from warpgrade.device.virtual.detectors.base import LaneCheck
from warpgrade.device.virtual.ir.builder import run_action
from warpgrade.device.virtual.ir.paths import Paths
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Special, Step, TaintRule
from warpgrade.device.virtual.jit.memory import Struct
from warpgrade.device.virtual.jit.values import Value, select
from warpgrade.device.virtual.machine.addresses import slot_of
from warpgrade.device.virtual.machine.frame import Frame
from warpgrade.device.virtual.machine.state import AccessKind, Status, Warp, lanes_of
from warpgrade.device.virtual.runtime.names import coordinates
from warpgrade.device.virtual.runtime.run import Run, WarpContext
from warpgrade.device.virtual.runtime.slots import BlockSlot
from warpgrade.findings import Place
from warpgrade.languages import launch_remedies
from warpgrade.protocol.commands import DeviceError

_KIND = "barrier-divergence"
_ARRIVAL = "atom.add.release.gpu.u32"
_BLOCK_BARRIER = "barrier.sync"
"""The form that cooperative groups use. `__syncthreads()` is `bar.sync`."""
_WORKSPACE = Special("%envreg1")
_REPAIR = (
    "Every thread of the grid must reach it, and equally often: move it out of any branch or loop "
    "that depends on the thread or the block, and put no return before it."
)


class GridBarriers(LaneCheck):
    def before_run(self, run: Run) -> None:
        self._arrivals: dict[int, int] = defaultdict(int)
        """How often each block has arrived."""
        self._rounds = self._all_arrivals = 0
        self._latest: Place | None = None
        """The barrier of the latest round."""
        self._paused: dict[BlockSlot, int] = {}
        """The block that waits in each slot."""
        self._loads_after: dict[int, list[tuple[int, Place]]] = {}

    # The barrier as Numba calls it

    def on_pause(self, run: Run, slot: BlockSlot, status: int) -> None:
        if status == Status.AT_GRID_BARRIER:
            if not run.launch.cooperative:
                _refuse_plain_launch(run, None)
            # The block's threads are ready to go on, at the step after the barrier.
            warp = next(warp for warp in slot.warps if warp.parked)
            index = warp.pcs[lanes_of(warp.parked)[0]] - 1
            self._arrive(run, slot.block.index, index)
            self._require_every_block(run, slot)
            if not slot.warps[0].live & 1:
                _require_thread_zero(run, slot.block.index, run.place_of(run.program.steps[index]))
        elif run.launch.cooperative:
            self._require_every_block(run, slot)

    # The barrier as C++ compiles it

    def steps_before(self, step: Step) -> Iterable[Step]:
        if step.opcode == "trap":
            return [Step(run_action, rule=TaintRule.OWN, action=_explain_trap, place=step.place)]
        return super().steps_before(step)

    def applies_to(self, step: Step) -> bool:
        return _is_arrival(step) or step.opcode == _BLOCK_BARRIER

    def failing_lanes(self, frame: Frame, *arguments: Value) -> Value:
        """Call Python for every arrival, and for a block barrier only if thread 0 has exited."""
        active: Value = frame.warp.mask
        if arguments:
            return active
        return select(Struct(Warp, frame.warp.block.warps).live & 1 == 0, active, 0)

    def report(self, context: WarpContext, lane: int) -> None:
        run, step = context.run, context.step
        if not run.launch.cooperative:
            return
        if not _is_arrival(step):
            if step.place in _compiled_barriers(run.program):
                _require_thread_zero(run, context.block.index, context.place)
        elif slot_of(int(context.row(step.arguments[0])[lane])) == slot_of(run.grid_workspace):
            run.program.tallies[context.index].reported = 0  # So that the next arrival is seen.
            self._arrive(run, context.block.index, context.index)

    # Both

    def _arrive(self, run: Run, block: int, index: int) -> None:
        """`index` is that of the barrier's step."""
        place = run.place_of(run.program.steps[index])
        self._arrivals[block] += 1
        self._all_arrivals += 1
        if self._arrivals[block] > self._rounds:
            self._rounds, self._latest = self._arrivals[block], place
        # An optimised build may merge a load after the barrier with one before an early return.
        if not run.settings.checks or run.settings.counters or run.settings.plain:
            return
        if index not in self._loads_after:
            self._loads_after[index] = _loads_after(run.program, index)
        for head, load in self._loads_after[index]:
            if run.program.tallies[head].executions:
                message = (
                    "Some threads wait at this barrier of the whole grid, while others have "
                    f"skipped it and gone on to line {load.line}. {_REPAIR}"
                )
                run.report(_KIND, place, message, other=load, other_note="reached with no barrier")
                return

    def _require_every_block(self, run: Run, slot: BlockSlot) -> None:
        """No block may end with fewer arrivals than another has."""
        self._paused.pop(slot, None)
        if slot.block.running:
            self._paused[slot] = slot.block.index
        blocks = run.machine.block_count
        some_ended = run.machine.next_block == blocks > len(self._paused)
        if not some_ended or self._all_arrivals == self._rounds * blocks:
            return
        for block in sorted(set(range(blocks)).difference(self._paused.values())):
            if (count := self._arrivals[block]) < self._rounds:
                how = f"after {count:,} of its rounds" if count else "without reaching it"
                name = coordinates(block, run.launch.grid)
                what = f"This barrier waits for the whole grid, but block {name} ends {how}."
                _hang(run, self._latest, what)


def _is_arrival(step: Step) -> bool:
    return step.opcode == _ARRIVAL and step.access is not None


def _compiled_barriers(program: Program) -> set[Place | None]:
    """The lines at which a kernel of C++ synchronises the grid."""
    steps = program.steps if _WORKSPACE in program.rows else ()
    return {step.place for step in steps if _is_arrival(step)}


def _explain_trap(context: WarpContext) -> None:
    run = context.run
    barriers = set() if run.launch.cooperative else _compiled_barriers(run.program)
    if context.step.place in barriers:
        _refuse_plain_launch(run, context.step.place)


def _refuse_plain_launch(run: Run, barrier: Place | None) -> NoReturn:
    launch = run.launch
    message = (
        "This kernel synchronises the whole grid, so its launch must be cooperative. "
        + launch_remedies(launch.kernel, launch.origin).cooperative
    )
    note = "the grid's barrier" if barrier else ""
    run.report("invalid-launch", launch.origin, message, other=barrier, other_note=note)
    raise DeviceError("CUDA_ERROR_LAUNCH_FAILED", message)


def _require_thread_zero(run: Run, block: int, place: Place | None) -> None:
    """Thread 0 arrives for its whole block. With one block, there is no other to wait for it."""
    if run.machine.block_count > 1:
        thread = run.thread_name(0, block).capitalize()
        _hang(
            run,
            place,
            f"{thread} ends without reaching this barrier of the whole grid. That is the thread "
            "which tells the other blocks that its own has arrived.",
        )


def _hang(run: Run, place: Place | None, what: str) -> NoReturn:
    run.report(_KIND, place, f"{what} {_REPAIR}")
    raise DeviceError("CUDA_ERROR_LAUNCH_TIMEOUT", what)


def _loads_after(program: Program, index: int) -> list[tuple[int, Place]]:
    """The loads that follow the barrier at step `index`, and are in no loop with it.

    Each is given by the first step of its basic block, and its line.
    """
    paths, barrier = Paths(program), program.steps[index]
    after = set(paths.after([barrier])).difference(paths.before([barrier]))
    return [
        (span.start, step.place)
        for block, span in program.spans.items()
        for step in block.steps
        if step in after and step.place and step.place != barrier.place
        if step.access and step.access.counted and step.access.kind == AccessKind.READ
    ]
