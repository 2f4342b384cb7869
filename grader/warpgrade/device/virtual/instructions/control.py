"""Branches, calls, the ways a thread ends, special registers, and the runtime's functions."""

import re
import struct
from collections.abc import Callable, Sequence

from warpgrade.device.ptx import syntax as ptx
from warpgrade.device.virtual.instructions.sync import block_barrier
from warpgrade.device.virtual.instructions.table import Opcode, cost_by_type, lowering
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import CONTROL
from warpgrade.device.virtual.ir.program import RESERVED_SHARED
from warpgrade.device.virtual.ir.steps import BasicBlock, Constant, Row, Special, Unsupported
from warpgrade.device.virtual.jit.memory import fill
from warpgrade.device.virtual.jit.types import U32, U64
from warpgrade.device.virtual.jit.values import first_lane, minimum
from warpgrade.device.virtual.machine.addresses import emit_slot_of
from warpgrade.device.virtual.machine.frame import Frame, fixed_handler
from warpgrade.device.virtual.machine.state import WARP, Space
from warpgrade.device.virtual.runtime.names import coordinates
from warpgrade.device.virtual.runtime.run import WarpContext

_FIXED = {
    *(f"%{name}.{axis}" for name in ("tid", "ntid", "ctaid", "nctaid") for axis in "xyz"),
    *(f"%lanemask_{order}" for order in ("eq", "lt", "le", "gt", "ge")),
    *("%laneid", "%warpid", "%nwarpid", "%nsmid", "%envreg1", "%envreg2"),
    *("%dynamic_smem_size", "%total_smem_size"),
}
_CLOCKS = ("%clock", "%clock64", "%globaltimer", "%globaltimer_lo")
_LONGEST_SLEEP_NANOSECONDS = 10**6
_TILE_BARRIER_BYTES = 20

_SPECIFIER = re.compile(
    r"%([-+ #0]{0,5})(\*|\d{0,3})(?:\.(\*|\d{0,3}))?(hh|h|ll|l|z|j|t)?([diuoxXcspfFeEgGaA%])"
)
_WIDEST_FIELD = 999

Operands = Sequence[ptx.Operand]


def call_parts(instruction: ptx.Instruction) -> tuple[ptx.Operand, ptx.Group, ptx.Group] | None:
    """Split a call into its target, results and arguments. Return None for anything else."""
    operands = list(instruction.operands)
    if instruction.opcode.partition(".")[0] != "call" or not operands:
        return None
    results = operands.pop(0) if isinstance(operands[0], ptx.Group) else ptx.Group(())
    target, arguments, *_ = *operands, ptx.Group(()), ptx.Group(())
    if isinstance(results, ptx.Group) and isinstance(arguments, ptx.Group):
        return target, results, arguments
    return None


@lowering("bra", cost=CONTROL)
def branch(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    target, onward = out.scope.label(instruction.operands[0]), BasicBlock()
    guard = instruction.guard
    if guard is None:
        out.end_block(target)
    elif isinstance(guard, ptx.Negated):
        out.end_block(onward, target, condition=guard.predicate, then=onward)
    else:
        out.end_block(target, onward, condition=guard)


@lowering("call", cost=CONTROL)
def call(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    parts = call_parts(instruction)
    if parts is None:
        raise Unsupported("these operands")
    out.scope.call(*parts)


@lowering("ret", cost=CONTROL)
def leave_function(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    out.scope.leave()


@lowering("exit", cost=CONTROL)
def leave_kernel(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    out.end_block()


@lowering("trap", cost=CONTROL)
def trap(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    out.run_in_python(lambda context: context.crash("stopped the kernel with the instruction trap"))
    out.end_block()


@lowering("brkpt", cost=cost_by_type)
def break_point(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    def action(context: WarpContext) -> None:
        launch, thread = context.run.launch, context.warp.first_thread + context.lanes()[0]
        both = coordinates(context.block.index, launch.grid), coordinates(thread, launch.block)
        option = re.sub(r"[() ]", "", ":".join(both))
        context.crash(
            "reached a breakpoint, but a debugger cannot stop inside a kernel. Take it out, and "
            f"see each line that this thread runs with `warpgrade run --trace {option} PROGRAM`"
        )

    out.run_in_python(action)
    out.end_block()


def refuse(out: Builder, what: str) -> None:
    """Emit a step that fails the launch as unsupported, but only if a thread reaches it."""
    out.discard_deferred()
    out.refused.add(what)
    out.run_in_python(lambda context: context.refuse(what))


@fixed_handler
def read_clock(frame: Frame) -> None:
    """Count one tick, or nanosecond, for each instruction: repeatable, but no measure of speed."""
    machine = frame.machine
    frame.write(0, (machine.granted - machine.fuel + machine.slept).to(U64), frame.warp.mask)


@fixed_handler
def read_block_number(frame: Frame) -> None:
    frame.write(0, frame.warp.block.index.to(U32), frame.warp.mask)


@fixed_handler
def sleep(frame: Frame) -> None:
    wanted = frame.lanes(0, U32)[first_lane(frame.warp.mask)]
    frame.machine.slept += minimum(wanted, _LONGEST_SLEEP_NANOSECONDS)


@lowering("nanosleep", cost=CONTROL)
def nanosleep(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    out.emit(sleep, [], [out.argument(instruction.operands[0], "u32")])


@fixed_handler
def accept_tile_barriers(frame: Frame) -> None:
    """Count the barriers in reserved shared memory as written.

    Each warp clears only its own bit of them, which taint, kept by the byte, cannot follow.
    """
    region = frame.machine.regions.offset_by(emit_slot_of(frame.lanes(0, U32)[0]))
    fill(frame.warp.bases[Space.SHARED] + region.taint, 0, _TILE_BARRIER_BYTES)


def special_register(out: Builder, name: str) -> Row:
    if name in _FIXED:
        return Special(name)
    if name == "WARP_SZ":
        return Constant(WARP)
    if name in _CLOCKS:
        out.emit(read_clock, [now := out.temporary("u64")], [])
        return now
    if name == "%reserved_smem_offset_1":
        start, _ = out.scope.symbol(ptx.Symbol(RESERVED_SHARED.name))
        out.emit(accept_tile_barriers, [], [start])
        return start
    if name == "%smid":
        out.emit(read_block_number, [number := out.temporary("u32")], [])
        return out.computed("rem.u32", "u32", number, Special("%nsmid"))
    raise Unsupported(f"the name {name}")


def _address(operand: ptx.Operand) -> ptx.Address:
    if not isinstance(operand, ptx.Symbol):
        raise Unsupported("these operands")
    return ptx.Address(operand)


def _parameter(out: Builder, operand: ptx.Operand) -> Row:
    return out.computed("ld.param.u64", "u64", _address(operand))


def _set_results(out: Builder, results: Operands, kind: str, value: int) -> None:
    for result in results:
        out.assemble(f"st.param.{kind}", _address(result), value)


def _formatted(context: WarpContext, lane: int, template: str, buffer: int) -> str:
    end = 0

    def take(code: str) -> int | float:
        nonlocal end
        size = struct.calcsize(code)
        end = ptx.aligned(end, size) + size
        raw = context.read_bytes(lane, buffer + end - size, size)
        value: int | float = struct.unpack(code, raw)[0]
        return value

    def field(text: str) -> str:
        return str(max(min(take("i"), _WIDEST_FIELD), -_WIDEST_FIELD)) if text == "*" else text

    def convert(match: re.Match[str]) -> str:
        flags, width, precision, length, code = match.groups()
        if code == "%":
            return "%"
        style = f"%{flags}{field(width)}"
        style += "" if precision is None else f".{field(precision).lstrip('-')}"
        if code in "fFeEgG":
            return f"{style}{code}" % take("d")
        if code in "aA":
            return f"{style}s" % float(take("d")).hex()
        if code in "sp":
            address = int(take("Q"))
            return f"{style}s" % (context.read_text(lane, address) if code == "s" else hex(address))
        if code == "c":
            return f"{style}s" % chr(int(take("i")) % 256)
        size = "i" if length in (None, "h", "hh") else "q"
        return f"{style}{code}" % take(size if code in "di" else size.upper())

    return _SPECIFIER.sub(convert, template)


def _print(out: Builder, results: Operands, arguments: Operands) -> None:
    template, buffer = (_parameter(out, argument) for argument in arguments)

    def action(context: WarpContext) -> None:
        for lane in context.lanes() if context.run.may_print else ():
            text = context.read_text(lane, int(context.row(template)[lane]))
            context.run.print(_formatted(context, lane, text, int(context.row(buffer)[lane])))

    out.run_in_python(action, arguments=[template, buffer])
    _set_results(out, results, "b32", 0)


def _fail_assertion(out: Builder, results: Operands, arguments: Operands) -> None:
    message = _parameter(out, arguments[0])

    def action(context: WarpContext) -> None:
        lane = context.lanes()[0]
        text = context.read_text(lane, int(context.row(message)[lane]))
        what = f"assert({text[:200]})"
        if context.run.words.program:  # Triton passes the message, and not the condition.
            what = f"this assertion: {text[:200].rstrip('.')}".rstrip(": ")
        context.crash(f"failed {what}", "CUDA_ERROR_ASSERT")

    out.run_in_python(action, arguments=[message])


def _sync_grid(out: Builder, results: Operands, arguments: Operands) -> None:
    block_barrier(out, across_grid=True)
    _set_results(out, results, "b32", 0)


BUILTINS: dict[str, Callable[[Builder, Operands, Operands], None]] = {
    "vprintf": _print,
    "__assertfail": _fail_assertion,
    "cudaCGGetIntrinsicHandle": lambda out, results, _: _set_results(out, results, "b64", 1),
    "cudaCGSynchronize": _sync_grid,
}
"""The functions that a card's runtime supplies: printing, assertions and the grid's barrier."""
