"""The start of an instruction that all 32 lanes of a warp must run together."""

from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.jit.flow import when
from warpgrade.device.virtual.machine.frame import Frame, fixed_handler
from warpgrade.device.virtual.machine.state import ALL_LANES, WARP, Event
from warpgrade.device.virtual.runtime.run import WarpContext


def sync_lanes(out: Builder) -> None:
    """Wait for the warp's live lanes, and order their memory accesses as `__syncwarp` does."""
    out.assemble("bar.warp.sync", ALL_LANES)


def gather_warp(out: Builder) -> None:
    """Like `sync_lanes`, and report lanes that are still missing, such as those that returned."""
    sync_lanes(out)
    out.emit(check_whole_warp, [], [], action=_report_missing_lanes)


@fixed_handler
def check_whole_warp(frame: Frame) -> None:
    tally = frame.instruction.tally
    with when((frame.warp.mask != ALL_LANES) & (frame.machine.checking != 0), rarely=True):
        with when(tally.reported == 0):
            frame.call_host(Event.RUN_ACTION)
        tally.reported = 1


def _report_missing_lanes(context: WarpContext) -> None:
    lanes, name = context.lanes(), context.step.opcode.partition(".")[0]
    advice = (
        "Let a whole warp take the same branch, and guard only the loads and the stores around it."
        if context.warp.lanes == ALL_LANES
        else f"Launch blocks whose size is a multiple of {WARP}."
    )
    context.run.report(
        "barrier-divergence",
        context.place,
        f"{context.thread(lanes[0]).capitalize()} runs {name} with only {len(lanes)} of its "
        f"warp's {WARP} lanes, but each lane holds a part of the matrix. {advice}",
    )
