"""Finds which lines use which array of dynamic shared memory, where a module declares several.

They all start at one address, so after lowering nothing else tells them apart.
"""

from collections import defaultdict
from collections.abc import Iterator

from warpgrade.device.ptx import syntax as ptx
from warpgrade.device.virtual.compiler.lowering import Build
from warpgrade.device.virtual.ir.paths import reachable
from warpgrade.device.virtual.ir.steps import BasicBlock
from warpgrade.device.virtual.machine.state import AccessKind
from warpgrade.findings import Place

_WRITES = {"ld": False, "ldmatrix": False, "st": True, "atom": True, "red": True}


def mark_dynamic_arrays(build: Build, kernel: ptx.Function, blocks: list[BasicBlock]) -> None:
    variables = build.module.variables.items()
    symbols = [name for name, each in variables if each.extern and each.space == "shared"]
    if len(symbols) < 2:
        return
    used: dict[tuple[Place | None, bool], set[str]] = defaultdict(set)
    for function in (kernel, *build.module.functions.values()):
        for symbol, access in _accesses_through(symbols, function):
            used[build.place(access.location), _WRITES[access.opcode.partition(".")[0]]].add(symbol)
    for step in (step for block in blocks for step in block.steps):
        if step.access and step.place:
            step.dynamic_arrays = frozenset(used[step.place, step.access.kind >= AccessKind.ATOMIC])


def _accesses_through(
    symbols: list[str], function: ptx.Function
) -> Iterator[tuple[str, ptx.Instruction]]:
    outputs: dict[str, list[str]] = defaultdict(list)
    accesses = []
    for instruction in function.instructions():
        operands = instruction.operands
        if instruction.opcode.partition(".")[0] in _WRITES:
            bases = (each.base for each in operands if isinstance(each, ptx.Address))
            accesses += [(base, instruction) for base in bases]
        elif operands and isinstance(operands[0], ptx.Register) and operands[0].type != "pred":
            for source in operands[1:]:
                if isinstance(source, ptx.Register | ptx.Symbol):
                    outputs[source.name].append(operands[0].name)
    for symbol in symbols:
        pointers = reachable([symbol], outputs)
        for base, instruction in accesses:
            if not isinstance(base, ptx.Literal) and base.name in pointers:
                yield symbol, instruction
