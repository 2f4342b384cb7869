"""Inlines the calls in a checked build of C++, whose compiler has left them in.

A fault inside `atomicAdd` then has the line that called it, two calls of a function that holds a
barrier are two barriers, and arguments stay in registers.
"""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from warpgrade.device.ptx import syntax as ptx
from warpgrade.device.virtual.instructions.control import call_parts
from warpgrade.device.virtual.instructions.table import flatten
from warpgrade.device.virtual.ir.steps import Unsupported

_MAX_INSTRUCTIONS = 200_000
_MAX_DEPTH = 64

_Item = ptx.Instruction | ptx.Label


def inlined(
    module: ptx.Module, kernel: ptx.Function, is_recursive: Callable[[str], bool]
) -> ptx.Function:
    """The kernel, with every direct call of a function that is not recursive replaced."""
    inliner = _Inliner(module, is_recursive)
    inliner.variables.update(kernel.variables)
    inliner.add(kernel, {}, (), depth=0)
    body = _with_arguments_in_registers(inliner.body, inliner.passed, inliner.variables)
    variables = inliner.variables | {
        name: dataclasses.replace(inliner.variables[name], space="local") for name in inliner.passed
    }
    return dataclasses.replace(kernel, body=body, variables=variables)


class _Inliner:
    def __init__(self, module: ptx.Module, is_recursive: Callable[[str], bool]) -> None:
        self._module, self._is_recursive = module, is_recursive
        self._copies = itertools.count()
        self.body: list[_Item] = []
        self.variables: dict[str, ptx.Variable] = {}
        """Copies of a function share its variables, since no two of them run at once."""
        self.passed: dict[str, None] = {}
        """The variables that held the arguments and results of the inlined calls."""

    def add(
        self, function: ptx.Function, given: Mapping[str, str], caller: ptx.Location, depth: int
    ) -> None:
        """Append a copy of a function's body. `given` has the caller's name for each parameter."""
        suffix = f"~{next(self._copies)}"
        end = f"end:{suffix}"
        labels = (item.name for item in function.body if isinstance(item, ptx.Label))
        names = {**given, **{label: label + suffix for label in labels}}
        for item in function.body:
            if isinstance(item, ptx.Label):
                self.body.append(ptx.Label(names[item.name]))
                continue
            guard = item.guard and _renamed(item.guard, names, suffix)
            assert isinstance(guard, ptx.Register | ptx.Negated | None)
            operands = tuple(_renamed(operand, names, suffix) for operand in item.operands)
            copy = ptx.Instruction(item.opcode, operands, item.location + caller, guard)
            if depth and item.opcode.partition(".")[0] == "ret":
                self.body.append(ptx.Instruction("bra", (ptx.Symbol(end),), copy.location, guard))
            elif not self._inline(copy, depth):
                self.body.append(copy)
        self.body.append(ptx.Label(end))

    def _inline(self, call: ptx.Instruction, depth: int) -> bool:
        parts = call_parts(call)
        if not parts or call.guard or not isinstance(target := parts[0], ptx.Symbol):
            return False
        callee = self._module.functions.get(target.name)
        if not callee or self._is_recursive(target.name):
            return False
        if len(self.body) > _MAX_INSTRUCTIONS or depth > _MAX_DEPTH:
            raise Unsupported("a kernel that makes so many calls")
        operands = (*parts[1].items, *parts[2].items)
        theirs = [it.name for it in operands if isinstance(it, ptx.Symbol)]
        own = [variable.name for variable in (*callee.results, *callee.parameters)]
        if len(theirs) != len(own) or not all(name in self.variables for name in theirs):
            return False
        self.passed.update(dict.fromkeys(theirs))
        self.variables.update(callee.variables)
        self.add(callee, dict(zip(own, theirs, strict=True)), call.location, depth + 1)
        return True


def _renamed(operand: ptx.Operand, names: Mapping[str, str], suffix: str) -> ptx.Operand:
    match operand:
        case ptx.Register(name, kind):
            return ptx.Register(name + suffix, kind)
        case ptx.Negated(ptx.Register(name, kind)):
            return ptx.Negated(ptx.Register(name + suffix, kind))
        case ptx.Symbol(name, offset) if name in names:
            return ptx.Symbol(names[name], offset)
        case ptx.Address(base, offset):
            renamed = _renamed(base, names, suffix)
            assert isinstance(renamed, ptx.Register | ptx.Symbol | ptx.Literal)
            return ptx.Address(renamed, offset)
        case ptx.Group(items):
            return ptx.Group(tuple(_renamed(item, names, suffix) for item in items))
    return operand


def _pieces(item: ptx.Instruction) -> Iterator[tuple[str, int, int, ptx.Operand]]:
    """The variable, offset, size and value of each element of an access to a parameter."""
    size = ptx.TYPE_BYTES.get(item.opcode.rpartition(".")[2])
    if not (size and item.opcode.startswith(("ld.param", "st.param")) and item.operands):
        return
    values = flatten(item.operands)
    match values.pop(0 if item.opcode.startswith("st") else -1) if values else None:
        case ptx.Address(ptx.Symbol(name), offset):
            for index, value in enumerate(values):
                yield name, offset + index * size, size, value


def _with_arguments_in_registers(
    body: list[_Item], passed: Mapping[str, None], variables: Mapping[str, ptx.Variable]
) -> list[_Item]:
    """Give a register to each piece of an argument, unless it is read in other pieces."""
    stored: dict[str, dict[int, int]] = defaultdict(dict)
    loaded: list[tuple[str, int, int]] = []
    in_memory = set(variables) - set(passed)
    for item in body:
        if isinstance(item, ptx.Label):
            continue
        pieces = list(_pieces(item))
        for name, offset, size, _ in pieces:
            if item.opcode.startswith("ld"):
                loaded.append((name, offset, size))
            elif stored[name].setdefault(offset, size) != size:
                in_memory.add(name)
        for operand in () if pieces else flatten(item.operands):
            symbol = operand.base if isinstance(operand, ptx.Address) else operand
            if isinstance(symbol, ptx.Symbol):
                in_memory.add(symbol.name)
    in_memory.update(name for name, offset, size in loaded if size > stored[name].get(offset, 0))

    def moves(item: _Item) -> Iterator[_Item]:
        pieces = [] if isinstance(item, ptx.Label) else list(_pieces(item))
        if not pieces or pieces[0][0] in in_memory or pieces[0][0] not in passed:
            yield item
            return
        assert isinstance(item, ptx.Instruction)
        kind = item.opcode.rpartition(".")[2]
        for name, offset, size, value in pieces:
            bits = 64 if stored[name][offset] == 8 else 32
            register = ptx.Register(f"{name}+{offset}", f"b{bits}")
            opcode = f"mov.{kind if size >= 4 else 'b16'}"
            operands: tuple[ptx.Operand, ...] = (register, value)
            if item.opcode.startswith("ld"):
                operands = (value, register)
                if kind[0] in "sub" and (size < 4 or size < stored[name][offset]):
                    sign = "s" if kind[0] == "s" else "u"
                    opcode = f"cvt.{sign}32.{sign}{8 * size}"
            yield ptx.Instruction(opcode, operands, item.location, item.guard)

    return [move for item in body for move in moves(item)]
