"""Loads modules on the card, launches their kernels and captures what those print."""

import contextlib
import ctypes
import io
import itertools
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from warpgrade.device import ptx
from warpgrade.device.assembler import assemble
from warpgrade.device.cuda.driver import Card, call, cu, invalid_value
from warpgrade.device.cuda.memory import Memory
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError

MAX_PARAMETER_BYTES = 32764
MAX_PRINTED_BYTES = 2**20


@dataclass(frozen=True)
class Kernel:
    function: Any
    layout: tuple[cmd.Parameter, ...]
    info: cmd.KernelInfo
    prints: bool = False


@dataclass(frozen=True)
class LoadedModule:
    module: Any
    kernels: dict[str, Kernel]
    variables: dict[str, cmd.Span] = field(default_factory=dict)


def load(card: Card, text: bytes) -> LoadedModule:
    """Assemble and load PTX. The driver gets machine code, since an old one may refuse new PTX."""
    try:
        syntax = ptx.parse(text.partition(b"\0")[0].decode(errors="replace"))
    except ptx.PtxError as error:
        raise DeviceError("CUDA_ERROR_INVALID_PTX", str(error)) from error
    assembly = assemble(text, card.compute_capability)
    module = call(cu.cuModuleLoadData, assembly.cubin)
    loaded = LoadedModule(module, {})
    for name in syntax.kernels.keys() & assembly.kernels.keys():
        function = call(cu.cuModuleGetFunction, module, name.encode())
        layout = syntax.kernels[name].parameter_layout()
        loaded.kernels[name] = Kernel(function, layout, assembly.kernels[name], b"vprintf" in text)
    for name, variable in syntax.variables.items():
        if variable.space in ("global", "const"):
            # The linker drops a variable that nothing uses.
            with contextlib.suppress(DeviceError):
                address, size = call(cu.cuModuleGetGlobal, module, name.encode())
                loaded.variables[name] = cmd.Span(int(address), size)
    return loaded


class PreparedLaunch:
    """A launch that is checked and packed in advance, so that issuing it is quick."""

    def __init__(self, card: Card, kernel: Kernel, launch: cmd.Launch) -> None:
        needed = max((slot.offset + slot.size for slot in kernel.layout), default=0)
        if len(launch.parameters) != needed:
            raise invalid_value(
                f"the kernel takes {needed} bytes of arguments, not {len(launch.parameters)}"
            )
        # The driver reads each argument at the size that it expects, so leave room for the largest.
        self._values = ctypes.create_string_buffer(launch.parameters, needed + MAX_PARAMETER_BYTES)
        pointers = [ctypes.addressof(self._values) + slot.offset for slot in kernel.layout]
        self._pointers = (ctypes.c_void_p * (len(pointers) + 1))(*pointers)
        self._kernel, self._launch, self._stream = kernel, launch, card.stream

    def issue(self) -> None:
        launch, function = self._launch, self._kernel.function
        if launch.shared_limit:
            limit = cu.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            call(cu.cuFuncSetAttribute, function, limit, launch.shared_limit)
        shape = (function, *launch.grid, *launch.block, launch.shared_bytes, self._stream)
        if launch.cooperative:
            call(cu.cuLaunchCooperativeKernel, *shape, ctypes.addressof(self._pointers))
        else:
            call(cu.cuLaunchKernel, *shape, ctypes.addressof(self._pointers), 0)


class Modules:
    """The loaded modules. A program refers to them by our numbers, never by driver handles."""

    def __init__(self, card: Card, memory: Memory) -> None:
        self._card = card
        self._memory = memory
        self._loaded: dict[int, LoadedModule] = {}
        self._handles = itertools.count(1)

    def load(self, text: bytes) -> cmd.Module:
        handle = next(self._handles)
        loaded = self._loaded[handle] = load(self._card, text)
        for span in loaded.variables.values():
            self._memory.register(span)
        layouts = {name: loaded.kernels[name].layout for name in sorted(loaded.kernels)}
        return cmd.Module(handle, layouts, loaded.variables)

    def unload(self, handle: int) -> None:
        loaded = self._find(handle)
        del self._loaded[handle]
        for span in loaded.variables.values():
            self._memory.unregister(span.address)
        call(cu.cuModuleUnload, loaded.module)

    def kernel(self, handle: int, name: str) -> Kernel:
        kernels = self._find(handle).kernels
        if name not in kernels:
            raise DeviceError("CUDA_ERROR_NOT_FOUND", f"there is no kernel called {name[:200]}")
        return kernels[name]

    def prepare(self, launch: cmd.Launch) -> PreparedLaunch:
        return PreparedLaunch(self._card, self.kernel(launch.module, launch.kernel), launch)

    def _find(self, handle: int) -> LoadedModule:
        if handle not in self._loaded:
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", f"there is no module {handle}")
        return self._loaded[handle]


@contextlib.contextmanager
def capture_printing(wanted: bool) -> Iterator[io.StringIO]:
    """Capture what kernels print, which the driver writes to stdout when a launch ends.

    The text is available once the `with` block has ended.
    """
    printed = io.StringIO()
    if not wanted:
        yield printed
        return
    flush = ctypes.CDLL(None).fflush
    with tempfile.TemporaryFile() as file:
        flush(None)
        stdout = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            yield printed
        finally:
            flush(None)
            os.dup2(stdout, 1)
            os.close(stdout)
        file.seek(0)
        printed.write(file.read(MAX_PRINTED_BYTES).decode(errors="replace"))
