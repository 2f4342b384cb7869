"""A loaded module: its builds, its variables in memory, and its kernels once they are linked."""

import functools
import struct
from collections.abc import Sequence

import numpy as np

from warpgrade.device import ptx
from warpgrade.device.assembler import assemble
from warpgrade.device.ptx.syntax import TYPE_BYTES, Literal, Symbol, Variable
from warpgrade.device.virtual.compiler.linking import link
from warpgrade.device.virtual.compiler.lowering import Build, function_address, lower
from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.ir.builder import literal_bits
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Unsupported
from warpgrade.device.virtual.machine.state import Space
from warpgrade.device.virtual.runtime.memory import Allocation, Memory
from warpgrade.device.virtual.runtime.names import source_name
from warpgrade.model.cards import Card
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError

_SPACES = {"global": Space.GLOBAL, "const": Space.CONSTANT}
_LIBRARY_CONSTANTS = ("_ZN4cuda3std", "_ZN4cuda9__")
"""Prefixes of the C++ library's constants. NVRTC emits hundreds, and kernels hardly use any."""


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
        self.plain = self._load(command.ptx, command)
        self.checked = (
            self._load(command.checked_ptx, command) if command.checked_ptx else self.plain
        )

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
            lowered = lower(build, build.module.kernels[name])
            self._programs[name, checked] = link(lowered, detectors)
        return self._programs[name, checked]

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

    def _load(self, text: bytes, command: cmd.LoadModule) -> Build:
        module = _parse(text)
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
            allocation.name = source_name(variable.name)
            self.variables[variable.name] = allocation
        for variable in fresh:
            data = b"".join(self._initial(module, variable, value) for value in variable.initial)
            padded = data.ljust(variable.size, b"\0")
            self.variables[variable.name].write(0, np.frombuffer(padded, np.uint8))
        addresses = {name: allocation.start for name, allocation in self.variables.items()}
        return Build(module, addresses, command.student_files)

    def _initial(self, module: ptx.Module, variable: Variable, value: Literal | Symbol) -> bytes:
        size = TYPE_BYTES[variable.type]
        try:
            if isinstance(value, Literal):
                bits = literal_bits(value, variable.type)
            elif value.name in module.functions:
                bits = function_address(module, value.name)
            else:
                bits = self.variables[value.name].start + value.offset
        except (KeyError, OverflowError, Unsupported, struct.error) as error:
            message = f"cannot work out the initial value of {variable.name[:200]}"
            raise DeviceError("CUDA_ERROR_INVALID_PTX", message) from error
        return (bits % (1 << 8 * size)).to_bytes(size, "little")
