"""`ldmatrix` and `movmatrix`, which deal 8 x 8 matrices of 16-bit elements to a warp's lanes.

Lane `n` gets elements `2 * (n % 4)` and the next of row `n // 4`, or of that column if the matrix
is transposed. `ldmatrix` is two steps. Each lane that gives an address loads that row of 16 bytes,
which the detectors see as an ordinary load. Then the lanes exchange the elements.
"""

import functools
from collections.abc import Callable

from warpgrade.device.ptx.syntax import Instruction
from warpgrade.device.virtual.detectors import streams
from warpgrade.device.virtual.detectors.taint import set_taint, taint_of
from warpgrade.device.virtual.instructions import memory
from warpgrade.device.virtual.instructions.table import Opcode, flatten, lowering
from warpgrade.device.virtual.instructions.whole_warp import gather_warp, sync_lanes
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import MEMORY, Cost
from warpgrade.device.virtual.ir.steps import Access, Row, Special, TaintRule, Unsupported, is_wide
from warpgrade.device.virtual.jit.flow import when
from warpgrade.device.virtual.jit.types import BOOL, U32, Type
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.jit.values import Value, mask_to_bools, maximum, select, vector
from warpgrade.device.virtual.machine.access import locate
from warpgrade.device.virtual.machine.counters import MATRIX_ROWS, count_matrix_rows
from warpgrade.device.virtual.machine.frame import Frame, fixed_handler, handler
from warpgrade.device.virtual.machine.state import WARP, AccessKind, Event
from warpgrade.device.virtual.runtime.run import WarpContext

_ROW_WORDS = 4
_ROW = Access(AccessKind.READ, "shared", element_bytes=4, elements=_ROW_WORDS)

_Source = Callable[[int, int, int], int]
"""Where the word at (matrix, row, word) is, in a step's arguments laid end to end."""


def _in_loaded_rows(matrix: int, row: int, word: int) -> int:
    return word * WARP + matrix * MATRIX_ROWS + row


def _in_fragment(matrix: int, row: int, word: int) -> int:
    return row * _ROW_WORDS + word


def _end_to_end(vectors: list[Value]) -> Value:
    """Join vectors. Their number must be a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    low, high = _end_to_end(vectors[: len(vectors) // 2]), _end_to_end(vectors[len(vectors) // 2 :])
    return low.shuffled(range(2 * low.type.lanes), then=high)


def _deal(frame: Frame, matrices: int, arguments: int, source: _Source, transposes: bool) -> None:
    """Emit the exchange, of values and of their taint."""
    mask, operands = frame.warp.mask, range(matrices, matrices + arguments)
    quads = [divmod(lane, _ROW_WORDS) for lane in range(WARP)]

    def words_for(matrix: int, line: Value) -> list[Value]:
        """The word that holds each lane's first element, and the one that holds its second."""
        if not transposes:
            return [line.shuffled([source(matrix, quad, member) for quad, member in quads])] * 2
        return [
            line.shuffled([source(matrix, 2 * member + half, quad // 2) for quad, member in quads])
            for half in range(2)
        ]

    with when(frame.warp.tainted, rarely=True):
        taints = [taint_of(frame, operand) for operand in operands]
        origin = functools.reduce(maximum, (select(it.lanes != 0, it.origin, 0) for it in taints))
        spoilt = _end_to_end([mask_to_bools(taint.lanes) for taint in taints])
        for matrix in range(matrices):
            first, second = words_for(matrix, spoilt)
            set_taint(taint_of(frame, matrix), (first | second).mask() & mask, origin, mask)
    words = _end_to_end([frame.read(operand, U32) for operand in operands])
    shifts = vector([quad % 2 * 16 for quad, _ in quads], U32)
    for matrix in range(matrices):
        first, second = words_for(matrix, words)
        pair = first >> shifts & 0xFFFF | second >> shifts << 16 if transposes else first
        frame.write(matrix, pair, mask)


@functools.cache
def deal_handler(matrices: int, transposes: bool) -> Unit:
    def body(frame: Frame) -> None:
        _deal(frame, matrices, _ROW_WORDS, _in_loaded_rows, transposes)

    return handler(f"ptx.ldmatrix.deal.x{matrices}{'.trans' * transposes}", body)


@functools.cache
def _transpose_handler() -> Unit:
    return handler("ptx.movmatrix", lambda frame: _deal(frame, 1, 1, _in_fragment, True))


@functools.cache
def rows_handler(matrices: int, address: Type) -> Unit:
    def body(frame: Frame) -> None:
        lanes = frame.warp.mask & (1 << matrices * MATRIX_ROWS) - 1
        with when(lanes):
            for request in locate(frame, _ROW_WORDS, address, _ROW.width, False, lanes):
                memory.observe(frame, request, streams.READ, False, count_matrix_rows)
                memory.serve_load(frame, request, U32, _ROW_WORDS)

    return handler(f"ptx.ldmatrix.rows.x{matrices}.{address}", body)


@fixed_handler
def check_rows_are_shared(frame: Frame) -> None:
    """The argument says whose address is in shared memory, and the immediate who gives one."""
    with when(~frame.read(0, BOOL) & frame.warp.mask & frame.instruction.immediate, rarely=True):
        frame.call_host(Event.RUN_ACTION)


def _crash_outside_shared(context: WarpContext) -> None:
    context.crash(
        "is in a warp that gives ldmatrix an address outside shared memory. Copy the tile to a "
        "__shared__ array first, and pass the addresses of its rows",
        "CUDA_ERROR_ILLEGAL_ADDRESS",
    )


def _row_addresses(out: Builder, given: Row, rows: int) -> Row:
    """Lanes that give no address may hold garbage in its place, so they get 0."""
    if rows == WARP:
        return given
    kind = "u64" if is_wide(given) else "u32"
    gives_one = out.computed("setp.lt.u32", "pred", Special("%laneid"), rows)
    return out.computed(f"selp.{kind}", kind, given, 0, gives_one)


def _take_shape(op: Opcode) -> None:
    if not op.take("m8n8") or op.types != ["b16"]:
        raise Unsupported("any matrices but .m8n8 of .b16")
    op.ignore("sync", "aligned")
    op.finish()


@lowering("ldmatrix", cost=MEMORY)
def load_matrices(out: Builder, op: Opcode, instruction: Instruction) -> None:
    matrices, transposes = int(op.need("x1", "x2", "x4")[1]), bool(op.take("trans"))
    is_generic = not op.take("shared", "shared::cta")
    _take_shape(op)
    *targets, source = flatten(instruction.operands)
    if len(targets) != matrices:
        raise ValueError
    (given, offset), rows = out.address(source), matrices * MATRIX_ROWS
    gather_warp(out)
    address = _row_addresses(out, given, rows)
    if is_generic or is_wide(address):
        is_shared = out.computed("isspacep.shared", "pred", address)
        more = {"immediate": (1 << rows) - 1, "action": _crash_outside_shared}
        out.emit(check_rows_are_shared, [], [is_shared], **more)
    words = [out.temporary("b32") for _ in range(_ROW_WORDS)]
    unit = rows_handler(matrices, memory.address_type(address))
    out.emit(unit, words, [address], immediate=offset, access=_ROW, rule=TaintRule.ADDRESS)
    results = [out.result(target, "b32") for target in targets]
    out.emit(deal_handler(matrices, transposes), results, [*words], rule=TaintRule.OWN)
    sync_lanes(out)


@lowering("movmatrix", cost=Cost.of("warp", cycles=24, memory=1))
def transpose_matrix(out: Builder, op: Opcode, instruction: Instruction) -> None:
    op.need("trans")
    _take_shape(op)
    result, given = flatten(instruction.operands)
    gather_warp(out)
    arguments = [out.argument(given, "b32")]
    out.emit(_transpose_handler(), [out.result(result, "b32")], arguments, rule=TaintRule.OWN)
