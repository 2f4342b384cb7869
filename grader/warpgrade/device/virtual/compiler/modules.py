"""A loaded module, and the linker that turns its kernels into the machine's instructions."""

import ctypes
import dataclasses
import functools
import re
import struct
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from warpgrade.device import ptx
from warpgrade.device.assembler import assemble
from warpgrade.device.kernel_code import KernelCode, identify
from warpgrade.device.ptx.syntax import TYPE_BYTES, Literal, Register, Symbol, Variable
from warpgrade.device.virtual.compiler import dataflow
from warpgrade.device.virtual.compiler.aliases import mark_dynamic_arrays
from warpgrade.device.virtual.compiler.fusion import fuse_chains
from warpgrade.device.virtual.compiler.layout import assign_rows
from warpgrade.device.virtual.compiler.lowering import Build, Lowered, lower
from warpgrade.device.virtual.compiler.pauses import pauses
from warpgrade.device.virtual.compiler.pointers import Pointers
from warpgrade.device.virtual.compiler.ptxas import uniform_atomics
from warpgrade.device.virtual.compiler.timing import time_program
from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.detectors.races.copies import begin_block
from warpgrade.device.virtual.detectors.races.records import MAX_SITES, record_bits
from warpgrade.device.virtual.detectors.taint import propagate
from warpgrade.device.virtual.ir.builder import literal_bits, run_action
from warpgrade.device.virtual.ir.costs import FREE
from warpgrade.device.virtual.ir.declarations import declarations_in
from warpgrade.device.virtual.ir.program import MAX_LOCAL_BYTES, Program
from warpgrade.device.virtual.ir.steps import BasicBlock, Step, TaintRule, Unsupported
from warpgrade.device.virtual.jit.units import library
from warpgrade.device.virtual.machine import scheduling
from warpgrade.device.virtual.machine.state import (
    AccessKind,
    Instruction,
    SharedCheck,
    Space,
    Tally,
    Timing,
)
from warpgrade.device.virtual.runtime.memory import Allocation, Memory
from warpgrade.device.virtual.runtime.names import source_name
from warpgrade.findings import Place
from warpgrade.languages import is_trusted
from warpgrade.model.cards import Card
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError

_SPACES = {"global": Space.GLOBAL, "const": Space.CONSTANT}
_LIBRARY_CONSTANTS = ("_ZN4cuda3std", "_ZN4cuda9__")
"""Prefixes of the C++ library's constants. NVRTC emits hundreds, and kernels hardly use any."""
MAX_STEPS = 500_000
_PACKING = re.compile(r"(?:mov|ld|st|and|or|shl|shr|shf|prmt|bfi|bfe)\.|cvt\.[su]\d+\.[su]\d+$")


def _parse(text: bytes) -> ptx.Module:
    try:
        return ptx.parse(text.decode(errors="replace"))
    except ptx.PtxError as error:
        raise DeviceError("CUDA_ERROR_INVALID_PTX", str(error)) from error


class LoadedModule:
    def __init__(self, command: cmd.LoadModule, memory: Memory, card: Card) -> None:
        self._text, self._card, self._memory = command.ptx, card, memory
        self.variables: dict[str, Allocation] = {}
        self._programs: dict[tuple[str, bool], Program] = {}
        self._files, self._declarations = (
            command.student_files,
            declarations_in(command.checked_ptx),
        )
        self._functions: dict[str, int] = {}
        """Each function's pointer, which is only a number. Both builds must agree on it."""
        self.checked = self.plain = self._load(_parse(command.ptx), command.ptx)
        self._expects_checks = cmd.CPP_MARK in command.checked_ptx
        if command.checked_ptx:
            self._load_checked(command.checked_ptx)

    def describe(self, handle: int) -> cmd.Module:
        kernels = {name: k.parameter_layout() for name, k in self.plain.module.kernels.items()}
        spans = {name: cmd.Span(v.start, v.size) for name, v in self.variables.items()}
        return cmd.Module(handle, kernels, spans)

    def kernel(self, name: str) -> ptx.Function:
        if name not in self.plain.module.kernels:
            raise DeviceError("CUDA_ERROR_NOT_FOUND", f"the module has no kernel {name[:200]}")
        return self.plain.module.kernels[name]

    def program(self, name: str, checked: bool, detectors: Sequence[Detector]) -> Program:
        checked = checked and self.checked is not self.plain and name in self.checked.module.kernels
        if (name, checked) not in self._programs:
            build = self.checked if checked else self.plain
            if build.is_checked_cpp:
                program = self._checked_cpp(name, detectors) or self.program(name, False, detectors)
            else:
                program = link(self._lower(build, name), detectors, fuses=checked)
            if not checked:
                time_program(program, self._card)
            self._programs[name, checked] = program
        return self._programs[name, checked]

    def _lower(self, build: Build, name: str) -> Lowered:
        kernel = build.module.kernels[name]
        lowered = lower(build, kernel)
        mark_dynamic_arrays(build, kernel, lowered.blocks)
        if self._code[name].library:
            for step in (step for block in lowered.blocks for step in block.steps):
                step.is_in_library = not step.place
        return lowered

    @functools.cached_property
    def _code(self) -> dict[str, KernelCode]:
        return identify(self._text, self.describe(0))

    def fell_back(self, name: str) -> bool:
        """Whether a kernel of C++ that has been checked had to run in its plain build for that."""
        if not self._expects_checks or is_trusted(name):
            return False
        if self.checked is self.plain or name not in self.checked.module.kernels:
            return True
        return self._programs.get((name, True)) is self._programs.get((name, False), False)

    def _checked_cpp(self, name: str, detectors: Sequence[Detector]) -> Program | None:
        """None if this build could fail a launch that the plain one would run."""
        kernel, original = self.checked.module.kernels[name], self.kernel(name)
        try:
            lowered = self._lower(self.checked, name)
            storage = lowered.storage
            if lowered.refused or storage.of(Space.SHARED):
                plain = lower(self.plain, original)
                storage.plain_shared_bytes = plain.storage.bytes_of(Space.SHARED)
                if lowered.refused - plain.refused:
                    return None
            fits = storage.bytes_of(Space.LOCAL) + storage.stack_bytes <= MAX_LOCAL_BYTES
            is_alike = kernel.parameter_layout() == original.parameter_layout()
            return link(lowered, detectors) if fits and is_alike else None
        except Unsupported:
            return None

    def resources(self, name: str) -> cmd.KernelInfo:
        """The registers and memory that the kernel needs, according to the real assembler."""
        self.kernel(name)
        if name not in self._assembled:
            raise DeviceError("CUDA_ERROR_INVALID_PTX", f"the assembler dropped {name[:200]}")
        return self._assembled[name]

    @functools.cached_property
    def _assembled(self) -> dict[str, cmd.KernelInfo]:
        # The PTX targets the virtual GPU's sm_80, which may be newer than the modelled card.
        return assemble(self._text, max(self._card.compute_capability, (8, 0))).kernels

    def _load_checked(self, text: bytes) -> None:
        if cmd.CPP_MARK not in text:
            self.checked = self._load(_parse(text), text)
            return
        try:
            module = _parse(text)
            # A compiler numbers its strings and tables afresh in each build.
            own = self.plain.module.variables
            private = {
                name: f"{name}~checked"
                for name, variable in module.variables.items()
                if "$" in name and variable.space in _SPACES and own.get(name, variable) != variable
            }
            for name, renamed in private.items():
                module.variables[renamed] = dataclasses.replace(
                    module.variables[name], name=renamed
                )
            build = self._load(module, text)
        except DeviceError:
            return  # The plain build still runs.
        addresses = {
            **build.addresses,
            **{it: build.addresses.get(private[it], 0) for it in private},
        }
        self.checked = dataclasses.replace(build, addresses=addresses, is_checked_cpp=True)

    def _load(self, module: ptx.Module, text: bytes) -> Build:
        for name in module.functions:
            self._functions.setdefault(name, 16 * (1 + len(self._functions)))
        fresh = [
            variable
            for name, variable in module.variables.items()
            if variable.space in _SPACES
            and not variable.extern
            and name not in self.variables
            and not (name.startswith(_LIBRARY_CONSTANTS) and text.count(name.encode()) == 1)
        ]
        for variable in fresh:
            allocation = self._memory.allocate(variable.size, _SPACES[variable.space])
            allocation.declaration = self._declarations.get(variable.name)
            allocation.name = source_name(variable.name)
            self.variables[variable.name] = allocation
        for variable in fresh:
            data = b"".join(self._initial(variable, value) for value in variable.initial)
            padded = data.ljust(variable.size, b"\0")
            self.variables[variable.name].write(0, np.frombuffer(padded, np.uint8))
        addresses = {name: allocation.start for name, allocation in self.variables.items()}
        return Build(module, self._functions | addresses, self._files, self._declarations)

    def _initial(self, variable: Variable, value: Literal | Symbol) -> bytes:
        size = TYPE_BYTES[variable.type]
        try:
            if isinstance(value, Literal):
                bits = literal_bits(value, variable.type)
            elif value.name in self._functions:
                bits = self._functions[value.name]
            else:
                bits = self.variables[value.name].start + value.offset
        except (KeyError, OverflowError, Unsupported, struct.error) as error:
            message = f"cannot work out the initial value of {variable.name[:200]}"
            raise DeviceError("CUDA_ERROR_INVALID_PTX", message) from error
        return (bits % (1 << 8 * size)).to_bytes(size, "little")


def link(lowered: Lowered, detectors: Sequence[Detector], *, fuses: bool = False) -> Program:
    """`fuses` is not for a build that is timed, nor for C++, where packed bits may hold garbage."""
    blocks = lowered.blocks
    dataflow.fold_copies(blocks)
    dataflow.drop_repeated_index_checks(blocks)
    if fuses:
        fuse_chains(blocks)
    if lowered.storage.is_checked_cpp:
        pointers = Pointers(blocks, lowered.storage)
        pointers.mark_unshared()
        pointers.interleave_locals()
    dataflow.mark_polling(blocks, lowered.loops)
    has_copies = any(step.opcode.startswith("cp.") for block in blocks for step in block.steps)
    if has_copies:
        lowered.entry.steps.insert(0, Step(begin_block, cost=FREE))
    rows, warp_bytes = assign_rows(blocks)
    paused = pauses(blocks)
    steps: list[Step] = []
    spans: dict[BasicBlock, range] = {}
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        start = len(steps)
        steps += _block_steps(block, following, detectors, paused)
        spans[block] = range(start, len(steps))
    if len(steps) > MAX_STEPS:
        raise Unsupported(f"a kernel of more than {MAX_STEPS:,} instructions")
    accesses = [step.access for step in steps if step.access and not step.access.is_rewrite]
    program = Program(
        blocks,
        lowered.loops,
        lowered.storage,
        rows,
        warp_bytes,
        steps,
        instructions=(Instruction * len(steps))(),
        tallies=(Tally * len(steps))(),
        timings=(Timing * len(spans))(),
        spans=spans,
        entry=spans[lowered.entry].start,
        written_pointers=dataflow.written_pointers(blocks),
        narrow_shared=any(a.width < 4 and a.space in ("", "shared") for a in accesses),
        has_copies=has_copies,
    )
    _encode_steps(program)
    _encode_accesses(program)
    return program


def _block_steps(
    block: BasicBlock,
    following: BasicBlock | None,
    detectors: Sequence[Detector],
    paused: Mapping[Step, Step],
) -> Iterator[Step]:
    """A block's steps with the detectors' checks, between a step to enter and one to leave it."""
    yield Step(scheduling.enter_block, immediate=max(len(block.instructions), 1), place=block.place)
    for step in block.steps:
        for detector in detectors:
            yield from detector.steps_before(step)
        yield step
        if step in paused:
            yield paused[step]
    if block.condition:
        yield Step(
            scheduling.branch, [], [block.condition], rule=TaintRule.ADDRESS, place=block.place
        )
    elif not block.successors:
        yield Step(scheduling.exit_lanes, place=block.place)
    elif block.successors[0] is not following:
        yield Step(scheduling.jump, place=block.place)


def _encode_steps(program: Program) -> None:
    """Fill in each instruction's handlers and operands, and each basic block's targets."""
    units = library()
    for step in program.steps:
        units.load(step.handler)
    tainted = units.address(propagate)
    for index, step in enumerate(program.steps):
        instruction, plain = program.instructions[index], units.address(step.handler)
        touches_rows = step.handler is not run_action and (step.results or step.arguments)
        instruction.handlers[:] = plain, tainted if touches_rows else plain
        instruction.tally = ctypes.pointer(program.tallies[index])
        instruction.index, instruction.immediate = index, step.immediate
        if touches_rows:
            rows = [program.rows[row] for row in (*step.results, *step.arguments)]
            instruction.operands[: len(rows)] = rows
            instruction.results, instruction.arguments = len(step.results), len(step.arguments)
            instruction.taint_rule = _taint_rule(step)
            instruction.mixes_lanes = step.mixes_lanes and step.rule != TaintRule.GROUP
            instruction.joins_elements = step.joins_elements
    for block, span in program.spans.items():
        last = program.instructions[span[-1]]
        for slot, successor in enumerate(block.successors):
            # A successor is missing only for a return to an unreachable call, which is never taken.
            last.targets[slot] = program.spans.get(successor, span).start


def _taint_rule(step: Step) -> TaintRule:
    if step.rule != TaintRule.MIX:
        return step.rule
    if step.is_copy:
        return TaintRule.COPY
    return TaintRule.PACK if _PACKING.match(step.opcode) else TaintRule.MIX


def _encode_accesses(program: Program) -> None:
    """Fill in what the counters and the race detector need to know of each memory access."""
    aggregated = uniform_atomics(program.blocks)
    copying = dataflow.copying_loads(program.blocks)
    of_inputs = dataflow.stores_of_inputs(program.blocks)
    may_race = dataflow.steps_that_may_race(program.blocks)
    read = {row for step in program.steps for row in step.arguments if isinstance(row, Register)}
    site_numbers: dict[tuple[Place | None, str, str, AccessKind], int] = {}
    elsewhere = SharedCheck.COPIES if program.has_copies else SharedCheck.NOTHING
    for span in program.spans.values():
        for index in span:
            step = program.steps[index]
            if not (access := step.access):
                continue
            key = step.place, step.indexing.name if step.indexing else "", step.opcode, access.kind
            if key not in site_numbers and len(program.sites) < MAX_SITES:
                site_numbers[key] = len(program.sites)
                program.sites.append(step)
            site, instruction = site_numbers.get(key, MAX_SITES - 1), program.instructions[index]
            instruction.record_bits = record_bits(site, access)
            check = SharedCheck.ANYTHING if step in may_race else elsewhere
            instruction.may_race_in_shared = SharedCheck.NOTHING if access.is_rewrite else check
            instruction.acquires = access.kind in (AccessKind.POLL, AccessKind.VOLATILE_READ) or (
                access.kind == AccessKind.ATOMIC and not read.isdisjoint(step.results)
            )
            instruction.element_bytes, instruction.width = access.element_bytes, access.width
            instruction.releases, instruction.counted = access.releases, access.counted
            instruction.aggregates, instruction.only_copied = step in aggregated, step in copying
            instruction.stores_input = step in of_inputs
