"""Compiles units for this processor, keeps their object code on disk, and links them."""

import functools
import hashlib

import llvmlite
import llvmlite.binding as llvm

from warpgrade.cache import read_entry, write_entry
from warpgrade.device.virtual.jit.units import SHARED_UNITS, Unit
from warpgrade.device.virtual.stamp import cache_path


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
        self._loaded: set[str] = set()
        self._addresses: dict[str, int] = {}
        self.entries: list[str] = []
        """The names in the cache of the units loaded so far."""

    def address(self, unit: Unit) -> int:
        if unit.name not in self._addresses:
            self.load(unit)
            self._engine.finalize_object()
            self._addresses[unit.name] = self._engine.get_function_address(unit.name)
        return self._addresses[unit.name]

    def load(self, unit: Unit) -> None:
        if unit.name in self._loaded:
            return
        key = hashlib.sha256(f"{self._processor} {unit.name}".encode()).hexdigest()[:32]
        path = cache_path() / key
        if not (entry := read_entry(path)):
            # In a sandbox the cache is read-only, so this is compiled for one process alone.
            write_entry(path, entry := self._compile(unit))
        self.entries.append(key)
        callees, _, code = entry.partition(b"\0")
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._loaded.add(unit.name)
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
