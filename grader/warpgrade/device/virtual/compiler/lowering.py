"""Lowers a kernel, and every function it calls, to basic blocks.

The machine has no call instruction. Each thread has a stack in local memory, with a frame for each
call. A frame holds a number that says where to return to, the results, the parameters, the local
variables and, in a recursive function, its registers while it is calling.
"""

import functools
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from warpgrade.device.ptx import syntax as ptx
from warpgrade.device.virtual.compiler.inlining import inlined
from warpgrade.device.virtual.compiler.layout import lay_out
from warpgrade.device.virtual.instructions import control
from warpgrade.device.virtual.instructions.refused import refuse_missing_function
from warpgrade.device.virtual.instructions.registry import cost_of, lower_instruction
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.declarations import Declaration
from warpgrade.device.virtual.ir.program import RESERVED_SHARED, Storage
from warpgrade.device.virtual.ir.steps import (
    BasicBlock,
    Constant,
    Loop,
    Row,
    SourceInstruction,
    Unsupported,
)
from warpgrade.device.virtual.machine import addresses
from warpgrade.findings import Place

RECURSION_STACK_BYTES = 16 * 2**10
STACK_POINTER = ptx.Register("~stack", "u32")

_FRAME_ALIGNMENT = 16
_MALFORMED = (ValueError, IndexError, KeyError, OverflowError, struct.error)
"""The exceptions that lowering raises for the wrong number or kind of operands."""


@dataclass(frozen=True)
class Build:
    """One PTX text of a loaded module: the plain one, or the checked one with index marks."""

    module: ptx.Module
    addresses: Mapping[str, int]
    """The addresses of its global and constant variables, and the pointers to its functions."""
    student_files: Mapping[str, str]
    declarations: Mapping[str, Declaration] = field(default_factory=dict)
    is_checked_cpp: bool = False

    def place(self, location: ptx.Location) -> Place | None:
        for file, line in location:
            if line and (name := self.student_files.get(self.module.files.get(file, ""))):
                return Place(name, line)
        return None


@dataclass(frozen=True)
class Lowered:
    blocks: list[BasicBlock]
    """Callees come before their callers, so that a call finishes before its caller resumes."""
    entry: BasicBlock
    loops: list[Loop]
    storage: Storage
    refused: set[str]
    """The instructions that fail the launch as unsupported if a thread reaches them."""


class CallGraph:
    """The device functions that a kernel can reach."""

    def __init__(self, module: ptx.Module, kernel: ptx.Function) -> None:
        self._module = module
        self._pointed_at = self._find_pointers() if module.functions else []
        self._callees = {name: self._called_by(f) for name, f in module.functions.items()}
        self.callees_first = self._reachable(self._called_by(kernel))
        self.address_taken = [name for name in self._pointed_at if name in self.callees_first]

    def is_recursive(self, name: str) -> bool:
        return name in self._reachable(self._callees.get(name, []))

    def _find_pointers(self) -> list[str]:
        module = self._module
        mentions: list[object] = [v for each in module.variables.values() for v in each.initial]
        for function in (*module.kernels.values(), *module.functions.values()):
            for instruction in function.instructions():
                mentions += instruction.operands if instruction.opcode.startswith("mov") else ()
        names = {item.name for item in mentions if isinstance(item, ptx.Symbol)}
        return [name for name in module.functions if name in names]

    def _called_by(self, function: ptx.Function) -> list[str]:
        names: list[str] = []
        for instruction in function.instructions():
            if parts := control.call_parts(instruction):
                names += [parts[0].name] if isinstance(parts[0], ptx.Symbol) else self._pointed_at
        return [name for name in dict.fromkeys(names) if name in self._module.functions]

    def _reachable(self, roots: list[str]) -> list[str]:
        """The functions that `roots` can reach, callees first."""
        order: list[str] = []
        seen: set[str] = set()
        path = [("", iter(roots))]
        while path:
            name = next((name for name in path[-1][1] if name not in seen), None)
            if name is None:
                order.append(path.pop()[0])
            else:
                seen.add(name)
                path.append((name, iter(self._callees[name])))
        return order[:-1]


def _registers(operands: Iterable[ptx.Operand]) -> Iterator[ptx.Register]:
    for operand in operands:
        if isinstance(operand, ptx.Register):
            yield operand
        elif isinstance(operand, ptx.Group):
            yield from _registers(operand.items)


class _Function:
    def __init__(self, kernel: "_Kernel", function: ptx.Function) -> None:
        self.kernel, self.function = kernel, function
        self.is_kernel = function is kernel.function
        self.entry, self.exit = BasicBlock(), BasicBlock(returns=True)
        self.return_points: list[BasicBlock] = []
        self.labels: dict[str, BasicBlock] = defaultdict(BasicBlock)
        self.frame: dict[str, int] = {}
        self.saved: dict[ptx.Register, int] = {}
        self.frame_bytes = self._plan_kernel_frame() if self.is_kernel else self._plan_frame()
        self.reach = max([self.frame_bytes, *self._plan_calls()])
        layout = function.parameter_layout() if self.is_kernel else ()
        self.arguments = {
            v.name: p.offset for v, p in zip(function.parameters, layout, strict=False)
        }

    def _plan_kernel_frame(self) -> int:
        """Only the student's variables get slots. The libraries' would use them all up."""
        build = self.kernel.build
        if not build.is_checked_cpp:
            return 0
        hidden = {
            key: variable
            for key, variable in self.function.variables.items()
            if variable.space == "local" and variable.name not in build.declarations
        }
        offsets, end = ptx.pack(hidden.values(), 0)
        self.frame = dict(zip(hidden, offsets, strict=True))
        return ptx.aligned(end, _FRAME_ALIGNMENT)

    def _plan_frame(self) -> int:
        function = self.function
        named = {variable.name: variable for variable in (*function.results, *function.parameters)}
        named |= {key: v for key, v in function.variables.items() if v.space == "local"}
        offsets, end = ptx.pack(named.values(), 8)
        self.frame = dict(zip(named, offsets, strict=True))
        end = ptx.aligned(end, 8)
        if self.kernel.calls.is_recursive(function.name):
            results = (each for i in function.instructions() for each in i.operands[:1])
            written = dict.fromkeys(_registers(results))
            self.saved = {register: end + 8 * index for index, register in enumerate(written)}
        return ptx.aligned(end + 8 * len(self.saved), _FRAME_ALIGNMENT)

    def _plan_calls(self) -> Iterator[int]:
        """Place each call's parameters at the start of the callee's frame. Yield where they end."""
        variables = self.function.variables
        for instruction in self.function.instructions():
            if parts := control.call_parts(instruction):
                named = [item for group in parts[1:] for item in group.items]
                keys = [i.name for i in named if isinstance(i, ptx.Symbol) and i.name in variables]
                offsets, end = ptx.pack([variables[key] for key in keys], 8)
                self.frame |= {k: self.frame_bytes + o for k, o in zip(keys, offsets, strict=True)}
                yield self.frame_bytes + end

    def lower_body(self) -> None:
        out = self.kernel.builder
        out.scope, out.block, out.place = self, self.entry, None
        if self.is_kernel and self.reach:
            out.assemble("mov.u32", STACK_POINTER, addresses.start_of(addresses.STACK_SLOT))
        for item in self.function.body:
            if isinstance(item, ptx.Label):
                out.end_block(self.labels[item.name], then=self.labels[item.name])
                continue
            out.opcode, out.cost = item.opcode, cost_of(item.opcode)
            # The compiler gives line 0 to code that it merged from several lines.
            if not item.location or item.location[0][1]:
                out.place = self.kernel.build.place(item.location)
            out.block.instructions.append(SourceInstruction(out.opcode, out.place, out.cost))
            self._lower_guarded(item)
        self.leave()

    def _lower_guarded(self, instruction: ptx.Instruction) -> None:
        out, after = self.kernel.builder, BasicBlock()
        guarded = instruction.guard is not None and not instruction.opcode.startswith("bra")
        if instruction.guard and guarded:
            body = BasicBlock()
            out.end_block(body, after, condition=out.argument(instruction.guard, "pred"), then=body)
        try:
            self.lower(instruction)
        except Unsupported as error:
            control.refuse(
                out, f"{instruction.opcode} ({error})" if str(error) else instruction.opcode
            )
        except _MALFORMED:
            control.refuse(out, f"{instruction.opcode} (with these operands)")
        if guarded:
            out.end_block(after, then=after)

    def lower(self, instruction: ptx.Instruction) -> None:
        lower_instruction(self.kernel.builder, instruction)

    def symbol(self, symbol: ptx.Symbol) -> tuple[Row, int]:
        name, build = symbol.name, self.kernel.build
        variable = self.function.variables.get(name) or build.module.variables.get(name)
        if name in self.frame:
            return STACK_POINTER, self.frame[name] + symbol.offset
        if name in self.arguments:
            address = addresses.start_of(addresses.PARAMETER_SLOT) + self.arguments[name]
        elif name in build.addresses:
            address = build.addresses[name]
        elif variable and variable.space in ("shared", "local"):
            # Unrolling and inlining repeat a declaration, which is still one variable.
            is_repeated = variable.space == "local" and variable.name in build.declarations
            address = self.kernel.storage.address(variable.name if is_repeated else name, variable)
        elif name == RESERVED_SHARED.name:
            address = self.kernel.storage.address(name, RESERVED_SHARED)
        else:
            return control.special_register(self.kernel.builder, name), symbol.offset
        return Constant(address, wide=address >= 2**32), symbol.offset

    def argument_offset(self, operand: ptx.Operand) -> int | None:
        match operand:
            case ptx.Address(ptx.Symbol(name), offset) if name in self.arguments:
                return self.arguments[name] + offset
        return None

    def label(self, operand: ptx.Operand) -> BasicBlock:
        if not isinstance(operand, ptx.Symbol) or ":" not in operand.name:
            raise Unsupported("a label that is not there")
        return self.labels[operand.name]

    def call(self, target: ptx.Operand, results: ptx.Group, arguments: ptx.Group) -> None:
        out, functions = self.kernel.builder, self.kernel.functions
        if isinstance(target, ptx.Symbol) and target.name in functions:
            self._enter(functions[target.name])
        elif isinstance(target, ptx.Symbol) and target.name in control.BUILTINS:
            control.BUILTINS[target.name](out, results.items, arguments.items)
        elif isinstance(target, ptx.Symbol):
            refuse_missing_function(out, target.name)
        else:
            after = BasicBlock()
            for name in self.kernel.calls.address_taken:
                address, match = self.kernel.build.addresses[name], BasicBlock()
                other = out.computed("setp.ne.u64", "pred", target, address)
                out.end_block(following := BasicBlock(), match, condition=other)
                self._enter(functions[name])
                out.end_block(after, then=following)
            control.refuse(out, "a call through a pointer that is no function's")
            out.end_block(after, then=after)

    def _enter(self, callee: "_Function") -> None:
        out, resume = self.kernel.builder, BasicBlock()
        self._move_registers(save=True)
        out.assemble("add.u32", STACK_POINTER, STACK_POINTER, self.frame_bytes)
        out.assemble("st.param.u32", ptx.Address(STACK_POINTER), len(callee.return_points))
        callee.return_points.append(resume)
        out.block.resumes_at = resume
        out.end_block(callee.entry, then=resume)
        out.assemble("sub.u32", STACK_POINTER, STACK_POINTER, self.frame_bytes)
        self._move_registers(save=False)

    def _move_registers(self, save: bool) -> None:
        out = self.kernel.builder
        for register, offset in self.saved.items():
            slot, bits = ptx.Address(STACK_POINTER, offset), 64 if "64" in register.type else 32
            if register.type != "pred":
                operands = (slot, register) if save else (register, slot)
                out.assemble(f"{'st' if save else 'ld'}.param.b{bits}", *operands)
            elif save:
                out.assemble("st.param.b32", slot, out.computed("selp.b32", "b32", 1, 0, register))
            else:
                out.assemble("setp.ne.b32", register, out.computed("ld.param.b32", "b32", slot), 0)

    def leave(self) -> None:
        self.kernel.builder.end_block(*(() if self.is_kernel else (self.exit,)))

    def lower_return(self) -> None:
        out = self.kernel.builder
        out.scope, out.block, out.place = self, self.exit, None
        number = out.computed("ld.param.u32", "u32", ptx.Address(STACK_POINTER))
        for index, point in enumerate(self.return_points):
            here = out.computed("setp.eq.u32", "pred", number, index)
            out.end_block(point, BasicBlock(returns=True), condition=here)


class _Kernel:
    def __init__(self, build: Build, function: ptx.Function) -> None:
        self.build, self.function = build, function
        self.storage = Storage(declarations=build.declarations, is_checked_cpp=build.is_checked_cpp)
        self.calls = CallGraph(build.module, function)
        self.main = _Function(self, function)
        self.builder = Builder(self.main)
        self.functions = {
            name: _Function(self, build.module.functions[name]) for name in self.calls.callees_first
        }


def lower(build: Build, function: ptx.Function) -> Lowered:
    if build.is_checked_cpp:
        is_recursive = functools.cache(CallGraph(build.module, function).is_recursive)
        function = inlined(build.module, function, is_recursive)
    kernel = _Kernel(build, function)
    everything = [*kernel.functions.values(), kernel.main]
    for each in everything:
        each.lower_body()
    for each in kernel.functions.values():
        each.lower_return()
    recursive = any(map(kernel.calls.is_recursive, kernel.functions))
    kernel.storage.stack_bytes = ptx.aligned(
        sum(each.reach for each in everything) + RECURSION_STACK_BYTES * recursive, _FRAME_ALIGNMENT
    )
    layouts = [lay_out(each.entry) for each in everything]
    blocks = [block for order, _ in layouts for block in order]
    loops = [loop for _, found in layouts for loop in found]
    return Lowered(blocks, kernel.main.entry, loops, kernel.storage, kernel.builder.refused)
