"""Barriers that not all live threads reach, and warp operations with the wrong mask."""

import ctypes
from typing import TYPE_CHECKING

from warpgrade.device.virtual.detectors.shadows.cells import order_lanes
from warpgrade.device.virtual.instructions.barriers import sync_warp
from warpgrade.device.virtual.jit.library import library
from warpgrade.device.virtual.machine.state import Warp
from warpgrade.device.virtual.names import dialect
from warpgrade.device.virtual.scene import Scene, lanes_of
from warpgrade.findings import Place
from warpgrade.protocol.commands import DeviceError

if TYPE_CHECKING:
    from warpgrade.device.virtual.run import Run

KIND = "barrier-divergence"

_ORDER_LANES = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64)


def split_barrier(scene: Scene, *_: int) -> None:
    """The compiler may copy a barrier as it unrolls a loop, so they are told apart by line."""
    run, block = scene.run, scene.block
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
        KIND,
        place,
        f"{first.capitalize()} waits at this barrier while {second} waits at another. Every live "
        f"thread of a block must reach the same one: move {dialect(run.launch.kernel).barrier} out "
        "of any branch or loop that depends on the thread.",
        other=other,
        note=f"{first} waits here",
        other_note=f"{second} waits here",
    )


def outside_mask(scene: Scene, lanes: int, *_: int) -> None:
    tally, lane = scene.run.program.tallies[scene.index], lanes_of(lanes)[0]
    if not tally.raced:
        tally.raced = 1
        mask = int(scene.row(scene.step.arguments[-1])[lane])
        scene.run.report(
            KIND,
            scene.place,
            f"{scene.thread(lane).capitalize()} runs this warp operation, but its mask "
            f"{mask:#010x} leaves out its own lane, {lane}. The mask must name every lane that "
            "runs it: 0xffffffff for a whole warp.",
        )


def stuck_warp(scene: Scene, *_: int) -> None:
    """No lane of the warp can go on. Lanes at different `syncwarp`s may still be meeting."""
    run, warp = scene.run, scene.warp
    scenes = {
        lane: Scene(run, ctypes.addressof(warp), warp.pcs[lane]) for lane in lanes_of(warp.waiting)
    }
    masks = {
        lane: int(each.row(each.step.arguments[-1])[lane]) & warp.live
        for lane, each in scenes.items()
    }

    def absent(lane: int) -> list[int]:
        opcode = scenes[lane].step.opcode
        return [
            m for m in lanes_of(masks[lane]) if m not in scenes or scenes[m].step.opcode != opcode
        ]

    for lane, each in scenes.items():
        if absent(lane):
            continue
        if each.step.handler is not sync_warp:
            each.refuse(f"{each.step.opcode} between lanes in different branches")
        group = masks[lane] | 1 << lane
        _ORDER_LANES(library().address(order_lanes))(ctypes.addressof(warp), group)
        for member in lanes_of(group):
            warp.pcs[member] += 1
        warp.waiting, warp.parked = warp.waiting & ~group, warp.parked | group
        return
    lane, each = next(iter(scenes.items()))
    missing = absent(lane)[0]
    run.report(
        KIND,
        each.place,
        f"{each.thread(lane).capitalize()} waits here for lane {missing}, which its mask names but "
        "which took another branch and is waiting elsewhere. Move the operation out of the branch, "
        "or pass a mask of only the lanes that run it.",
        other=run.place_of(run.program.steps[warp.pcs[missing]]),
        other_note=f"lane {missing} waits here",
    )
    warp.live, warp.waiting = warp.live & ~warp.waiting, 0


def check_cooperative(run: "Run") -> None:
    if not run.launch.cooperative:
        message = "This kernel synchronises the whole grid, so its launch must be cooperative."
        run.report("invalid-launch", run.launch.origin, message)
        raise DeviceError("CUDA_ERROR_LAUNCH_FAILED", message)
