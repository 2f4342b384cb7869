"""Units, which are functions that are compiled one at a time, and the library that holds them.

The library compiles each unit for this processor, caches its object code on disk, and links it.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass

import llvmlite
import llvmlite.binding as llvm

from warpgrade.cache import read_entry, write_entry
from warpgrade.device.virtual.jit.flow import return_
from warpgrade.device.virtual.jit.types import U64
from warpgrade.device.virtual.jit.values import (
    Operand,
    Value,
    call_named,
    computed,
    current,
    emitting,
    typed,
)
from warpgrade.device.virtual.stamp import cache_path

SHARED_UNITS: dict[str, "Unit"] = {}
"""The units that other units may call, by name."""

_ATTRIBUTES = 'nounwind "min-legal-vector-width"="512" "prefer-vector-width"="512"'


@dataclass(frozen=True)
class Unit:
    name: str
    """The cache's key, so two units with different code must have different names."""
    arity: int
    body: Callable[..., None]

    def __call__(self, *arguments: Operand) -> Value:
        """Emit a call."""
        current().callees.add(self.name)
        return call_named(self.name, U64, *(typed(argument, U64) for argument in arguments))

    def address(self) -> Value:
        """Emit code that takes this unit's address."""
        emitter = current()
        emitter.callees.add(self.name)
        kinds = ", ".join(["i64"] * self.arity)
        emitter.declarations[self.name] = f'declare i64 @"{self.name}"({kinds})'
        return computed(f'ptrtoint ptr @"{self.name}" to i64', U64)

    def source(self) -> tuple[str, set[str]]:
        """The unit's LLVM module as text, and the names of the units that it calls."""
        parameters = [Value(f"%p{index}", U64) for index in range(self.arity)]
        with emitting() as emitter:
            self.body(*parameters)
            return_()
        emitter.declarations.pop(self.name, None)
        head = f'define i64 @"{self.name}"({", ".join(map(str, parameters))}) {_ATTRIBUTES} {{'
        lines = [head, *emitter.slots, *emitter.lines, "unreachable", "}"]
        return "\n".join([*emitter.declarations.values(), *lines]), emitter.callees - {self.name}


def shared(unit: Unit) -> Unit:
    SHARED_UNITS[unit.name] = unit
    return unit


def native(body: Callable[..., None]) -> Unit:
    """Make a unit of a function, for other units to call."""
    return shared(Unit(f"warpgrade.{body.__name__}", len(inspect.signature(body).parameters), body))


class Library:
    def __init__(self) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        llvm.initialize_native_asmparser()
        cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
        target = llvm.Target.from_triple(llvm.get_process_triple())
        self._machine = target.create_target_machine(cpu=cpu, features=features, opt=2, jit=True)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), self._machine)
        self._processor = f"{llvmlite.__version__} {cpu} {features}"
        self._addresses: dict[str, int] = {}
        self.loaded: dict[str, str] = {}
        """The cache key of each loaded unit, by its name."""

    def address(self, unit: Unit) -> int:
        if unit.name not in self._addresses:
            self.load(unit)
            self._engine.finalize_object()
            self._addresses[unit.name] = self._engine.get_function_address(unit.name)
        return self._addresses[unit.name]

    def load(self, unit: Unit) -> None:
        if unit.name in self.loaded:
            return
        key = hashlib.sha256(f"{self._processor} {unit.name}".encode()).hexdigest()[:32]
        path = cache_path() / key
        if not (entry := read_entry(path)):
            # In a sandbox the cache is read-only, so only this process gets the result.
            write_entry(path, entry := self._compile(unit))
        callees, _, code = entry.partition(b"\0")
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self.loaded[unit.name] = key
        for name in callees.decode().splitlines():
            self.load(SHARED_UNITS[name])

    def _compile(self, unit: Unit) -> bytes:
        source, callees = unit.source()
        module = llvm.parse_assembly(source)
        module.triple = self._machine.triple
        module.data_layout = str(self._machine.target_data)
        module.verify()
        tuning = llvm.create_pipeline_tuning_options(speed_level=1)
        tuning.loop_unrolling = False
        passes = llvm.create_pass_builder(self._machine, tuning)
        passes.getModulePassManager().run(module, passes)
        code: bytes = self._machine.emit_object(module)
        return "\n".join(sorted(callees)).encode() + b"\0" + code


@functools.cache
def library() -> Library:
    return Library()
