"""Barriers that not all live threads reach, and warp operations with the wrong mask.

The scheduler notices these as it runs, and calls Python with an event.
"""

import ctypes
from collections.abc import Mapping

from warpgrade.device.virtual.detectors.base import Detector, EventHandler
from warpgrade.device.virtual.detectors.races import order_lanes
from warpgrade.device.virtual.jit.units import library
from warpgrade.device.virtual.machine.state import Event, Warp, lanes_of
from warpgrade.device.virtual.runtime.run import WarpContext
from warpgrade.findings import Place

_KIND = "barrier-divergence"
_ORDER_LANES = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64)


class BarrierDivergence(Detector):
    def event_handlers(self) -> Mapping[Event, EventHandler]:
        return {
            Event.SPLIT_BARRIER: _split_barrier,
            Event.OUTSIDE_MASK: _outside_mask,
            Event.STUCK_WARP: _stuck_warp,
        }


def _split_barrier(context: WarpContext, *_: int) -> None:
    """Report threads that wait at different barriers.

    The compiler may copy a barrier as it unrolls a loop, so barriers are compared by source line.
    """
    run, block = context.run, context.block
    waiting: dict[Place | None, int] = {}
    for index in range(block.warp_count):
        warp = Warp.from_address(block.warps + index * block.warp_bytes)
        for lane in lanes_of(warp.blocked):
            place = run.place_of(run.program.steps[warp.pcs[lane]])
            waiting.setdefault(place, warp.first_thread + lane)
    if len(waiting) < 2:
        return
    (place, one), (other, another), *_rest = sorted(
        waiting.items(), key=lambda item: item[0].line if item[0] else 0
    )
    first, second = (run.thread_name(thread, block.index) for thread in (one, another))
    run.report(
        _KIND,
        place,
        f"{first.capitalize()} waits at this barrier while {second} waits at another. Every live "
        f"thread of a block must reach the same one: move {run.words.barrier} "
        "out of any branch or loop that depends on the thread.",
        other=other,
        note=f"{first} waits here",
        other_note=f"{second} waits here",
    )


def _outside_mask(context: WarpContext, lanes: int, *_: int) -> None:
    tally, lane = context.run.program.tallies[context.index], lanes_of(lanes)[0]
    if not tally.reported:
        tally.reported = 1
        mask = int(context.row(context.step.arguments[-1])[lane])
        context.run.report(
            _KIND,
            context.place,
            f"{context.thread(lane).capitalize()} runs this warp operation, but its mask "
            f"{mask:#010x} leaves out its own lane, {lane}. The mask must name every lane that "
            "runs it: 0xffffffff for a whole warp.",
        )


def _stuck_warp(context: WarpContext, *_: int) -> None:
    """Handle a warp in which no lane can run.

    Lanes that wait for each other at different `syncwarp`s are correct, and are released. Anything
    else is reported.
    """
    run, warp = context.run, context.warp
    contexts = {
        lane: WarpContext(run, ctypes.addressof(warp), warp.pcs[lane])
        for lane in lanes_of(warp.waiting)
    }
    masks = {
        lane: int(each.row(each.step.arguments[-1])[lane]) & warp.live
        for lane, each in contexts.items()
    }

    def absent(lane: int) -> list[int]:
        opcode = contexts[lane].step.opcode
        present = {other for other, each in contexts.items() if each.step.opcode == opcode}
        return [member for member in lanes_of(masks[lane]) if member not in present]

    for lane, each in contexts.items():
        if absent(lane):
            continue
        if not each.step.is_warp_barrier:
            each.refuse(f"{each.step.opcode} between lanes in different branches")
        group = masks[lane] | 1 << lane
        _ORDER_LANES(library().address(order_lanes))(ctypes.addressof(warp), group)
        for member in lanes_of(group):
            warp.pcs[member] += 1
        warp.waiting, warp.parked = warp.waiting & ~group, warp.parked | group
        return
    lane, each = next(iter(contexts.items()))
    missing = absent(lane)[0]
    run.report(
        _KIND,
        each.place,
        f"{each.thread(lane).capitalize()} waits here for lane {missing}, which its mask names but "
        "which took another branch and is waiting elsewhere. Move the operation out of the branch, "
        "or pass a mask of only the lanes that run it.",
        other=run.place_of(run.program.steps[warp.pcs[missing]]),
        other_note=f"lane {missing} waits here",
    )
    warp.live, warp.waiting = warp.live & ~warp.waiting, 0
