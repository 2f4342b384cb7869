"""Loads a `.cu` submission, and calls its `solve`."""

import dataclasses
import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np

from warpgrade.cpp_text import defined_functions, includes, only_code
from warpgrade.dtypes import numpy_dtype
from warpgrade.exercise.signature import cpp_signature
from warpgrade.findings import Fault, Finding
from warpgrade.protocol.runner import Call, DeviceArray, HostArray, Load, Outcome, Scalar
from warpgrade.runner.driver import Forwarder, memory
from warpgrade.runner.frontends.cuda.build import Builder, Executable, TrailerError
from warpgrade.runner.frontends.cuda.compile_errors import UndefinedSymbol
from warpgrade.runner.frontends.cuda.pointers import Allocation
from warpgrade.runner.frontends.cuda.process import Kind
from warpgrade.runner.frontends.cuda.program import Program
from warpgrade.toolchains.cuda import SOURCE_SUFFIXES

Parameters = Sequence[tuple[str, str]]

_TRAILER = """
struct __nv_bfloat16;
namespace __warpgrade {{ using Solve = void (*)({types}); }}
static_assert(__warpgrade_same_signature({entry}, __warpgrade::Solve()));
extern "C" void __warpgrade_solve(void** __values) {{ {entry}({arguments}); }}
"""
_PYTHON_ONLY = "This exercise takes no .cu file, since {}. Answer it in Python."
_INT = range(-(2**31), 2**31)


def load(request: Load, gpu: Forwarder) -> "CompiledSolve":
    if (parameters := request.cpp_parameters) is None:
        _reject(
            _PYTHON_ONLY.format(f"its tests check a value that {request.entry} returns"),
            request.main,
        )
    student = request.main
    request = dataclasses.replace(request, main=request.driver or student)
    folder = Path(tempfile.mkdtemp(prefix=".build", dir="."))
    builder = Builder(
        gpu.code, folder, ["-I."], gpu.info.compute_capability, checked=gpu.runs_checked_builds
    )
    types = ", ".join(kind for kind, _ in parameters)
    arguments = ", ".join(f"__warpgrade_argument{{__values[{n}]}}" for n in range(len(parameters)))
    try:
        executable = builder.build(
            [Path(request.main)],
            _TRAILER.format(types=types, arguments=arguments, entry=request.entry),
        )
    except TrailerError:
        _explain_signature(request, parameters, compiles=False)
        raise
    except UndefinedSymbol:
        # Other sources are compiled only now, since a folder may hold drafts that are not in use.
        if not (others := _other_sources(request)):
            raise
        executable = builder.build(others)
    _explain_signature(request, parameters, compiles=True)
    return CompiledSolve(gpu, executable, student, parameters)


def _other_sources(request: Load) -> list[Path]:
    texts = {name: data.decode() for name, data in request.files.items()}
    included = {Path(name).name for text in texts.values() for name in includes(text)}
    return [
        Path(name)
        for name, text in texts.items()
        if name.lower().endswith(SOURCE_SUFFIXES)
        and Path(name).name not in included
        and not any(defined_functions(text, ("main", request.entry)))
        and name != request.main
    ]


def _explain_signature(request: Load, parameters: Parameters, *, compiles: bool) -> None:
    """Reject a wrong signature. One that compiles may still have its names in the wrong order."""
    entry = request.entry
    wanted, text = cpp_signature(parameters, entry), only_code(request.files[request.main].decode())
    definition = rf"^([^\n;{{}}()#]*?)\b{entry}\s*\(([^(){{}};]*)\)\s*\{{"
    if not (found := re.search(definition, text, re.MULTILINE)):
        if not compiles:
            _reject(f"The file must define {wanted}, outside any class or namespace.", request.main)
        return
    line, given = text.count("\n", 0, found.end(1)) + 1, " ".join(found[2].split())
    names, right = re.findall(r"(\w+)\s*(?:,|$)", given), [name for _, name in parameters]
    if "__global__" in found[1] or "__device__" in found[1]:
        message = (
            f"{wanted} must be a host function that launches your kernel, not the kernel itself. "
            "Give the kernel another name."
        )
        _reject(message, request.main, line)
    if not compiles or (names != right and sorted(names) == sorted(right)):
        result = " ".join(found[1].replace("extern", "").split())
        message = f"The exercise calls {wanted}, but this is {result} {entry}({given})."
        _reject(message, request.main, line)


def _reject(message: str, file: str, line: int | None = None) -> NoReturn:
    raise Fault(Finding("compile-error", message, file=file, line=line))


class CompiledSolve:
    """Keeps the program running between calls, and starts it again after a crash."""

    def __init__(
        self, gpu: Forwarder, executable: Executable, main: str, parameters: Parameters
    ) -> None:
        self._gpu, self._executable, self._main = gpu, executable, main
        self._names = [name for _, name in parameters]
        self._start()

    def _start(self) -> None:
        self._program = program = Program(self._gpu, self._executable, ["solve"], captured=True)
        with program.running():
            program.process.greet()
            program.process.serve_until(Kind.IDLE)
        program.require_no_unseen_failure()

    def _restart(self) -> None:
        runtime = self._program.runtime
        for allocation in runtime.pointers.owned:
            if self._gpu.device_memory.find(allocation.start):
                memory.free(self._gpu, allocation.start)
        for module in runtime.modules:
            runtime.shared("cuModuleUnload", module)
        self._start()

    def call(self, request: Call) -> Outcome:
        if not self._program.is_alive:
            self._restart()
        program, given = (
            self._program,
            (*request.arguments, *(Scalar(str(n)) for n in request.sizes)),
        )
        process, errors = program.process, program.runtime.errors
        with program.running():
            with program.paused():
                errors.reset()
                errors.failures.clear()
                values = [self._place(*each) for each in zip(self._names, given, strict=True)]
                addresses = [process.allocate(value) for value in values]
                table = process.allocate(np.array(addresses, np.uint64).tobytes())
            process.answer(table)
            process.serve_until(Kind.IDLE)
            with program.paused():
                spans = (
                    (name, int.from_bytes(value, "little"), len(argument.data))
                    for name, argument, value in zip(self._names, given, values, strict=True)
                    if isinstance(argument, HostArray)
                )
                if finding := self._gpu.order.left_in_flight(spans):
                    self._gpu.report(finding)
                self._gpu.synchronize()
                taken = [self._take_back(*each) for each in zip(given, values, strict=True)]
                for address in (*addresses, table):
                    process.call(process.runtime.free, address)
        program.require_no_unseen_failure()
        return Outcome(host_arrays=tuple(filter(None, taken)))

    def _place(self, name: str, argument: DeviceArray | HostArray | Scalar) -> bytes:
        """Give the program an argument's data, and return the bytes of the argument itself."""
        if isinstance(argument, Scalar):
            value = json.loads(argument.json)
            if argument.dtype is None and (type(value) is not int or value not in _INT):
                _reject(
                    _PYTHON_ONLY.format(f"its argument {name} is not always an int"), self._main
                )
            return np.array(value, numpy_dtype(argument.dtype or "int32")).tobytes()
        process, pointers = self._program.process, self._program.runtime.pointers
        size = int(np.prod(argument.shape)) * numpy_dtype(argument.dtype).itemsize
        if isinstance(argument, DeviceArray):
            address = argument.address
            pointers.add(Allocation("device", address, max(size, 1), name, is_argument=True))
        elif argument.pinned:
            if not (address := process.map(max(size, 1))):
                raise MemoryError(f"no room for {size:,} bytes")
            process.write(address, argument.data)
            self._gpu.host_buffers[address] = max(size, 1)
            self._gpu.pinned_memory.add(address, size)
            pointers.add(Allocation("pinned", address, size, name, is_argument=True))
        else:
            address = process.allocate(argument.data)
        return address.to_bytes(8, "little")

    def _take_back(
        self, argument: DeviceArray | HostArray | Scalar, value: bytes
    ) -> HostArray | None:
        if isinstance(argument, Scalar):
            return None
        process, address = self._program.process, int.from_bytes(value, "little")
        self._program.runtime.pointers.discard(address)
        if isinstance(argument, DeviceArray):
            return None
        if (block := process.find_block(address)) and block.is_freed:
            message = "The function freed one of its arguments, which belong to its caller."
            raise Fault(Finding("out-of-bounds", message, file=self._main))
        data = process.read(address, len(argument.data))
        memory.unpin(self._gpu, address)
        if not argument.pinned:
            process.call(process.runtime.free, address)
        return HostArray(data, argument.dtype, argument.shape, argument.pinned)
