"""Calls that load PTX and describe its kernels. Libraries and modules are one thing here."""

import codecs
import ctypes
import os
import re
from pathlib import Path

from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.driver.calls import Calls, get_text, invalid_value, put_int, put_word
from warpgrade.runner.driver.forwarder import Forwarder
from warpgrade.runner.driver.handles import Kernel, LoadedModule

calls = Calls()
calls.accept("cuFuncSetCacheConfig", "cuKernelSetCacheConfig", "cuFuncLoad")

# By `CUfunction_attribute`.
MAX_DYNAMIC_SHARED = 8
_ASSEMBLED = ("max_threads", "shared_bytes", "constant_bytes", "local_bytes", "registers")
_VERSIONS = (5, 6)
_CARVEOUT = 9

_FILE = re.compile(rb'^\s*\.file\s+\d+\s+"((?:[^"\\]|\\.)*)"', re.MULTILINE)


def _load(gpu: Forwarder, out: int, ptx: bytes) -> None:
    if ptx.startswith(b"\x7fELF") or b".version" not in ptx:
        gpu.refuse("Warpgrade runs PTX, not a cubin or a fatbin. Give the kernel as source.")
    build = gpu.thread.build
    files = _student_files(gpu, ptx) | _student_files(gpu, build.checked_ptx)
    module = gpu.send(cmd.LoadModule(ptx, build.checked_ptx, files))
    for span in module.variables.values():
        gpu.device_memory.add(span.address, span.size)
    put_word(out, gpu.handles.add(LoadedModule(module, build)))


def _student_files(gpu: Forwarder, ptx: bytes) -> dict[str, str]:
    paths = {_unescape(spelling) for spelling in _FILE.findall(ptx)}
    names = {path.decode(errors="replace"): gpu.code.name(os.fsdecode(path)) for path in paths}
    return {path: name for path, name in names.items() if name}


def _unescape(spelling: bytes) -> bytes:
    return codecs.decode(spelling, "unicode_escape").encode("latin-1", errors="replace")


@calls.answer("cuModuleLoadData", "cuModuleLoadDataEx", "cuLibraryLoadData")
def _load_data(gpu: Forwarder, out: int, image: int, *options: int) -> None:
    _load(gpu, out, ctypes.string_at(image))


@calls.answer("cuModuleLoad", "cuLibraryLoadFromFile")
def _load_file(gpu: Forwarder, out: int, path: int, *options: int) -> None:
    try:
        image = Path(get_text(path)).read_bytes()
    except OSError as error:
        raise DeviceError("CUDA_ERROR_FILE_NOT_FOUND", str(error)) from error
    _load(gpu, out, image.partition(b"\0")[0])


@calls.answer("cuModuleUnload", "cuLibraryUnload", releases=True)
def _unload(gpu: Forwarder, handle: int) -> None:
    loaded = gpu.handles.remove(handle, LoadedModule)
    for kernel in loaded.kernels.values():
        gpu.handles.remove(kernel, Kernel)
    for span in loaded.module.variables.values():
        gpu.device_memory.discard(span.address)
    gpu.send(cmd.UnloadModule(loaded.module.handle))


@calls.answer("cuLibraryGetModule", "cuKernelGetFunction")
def _same_handle(gpu: Forwarder, out: int, handle: int) -> None:
    put_word(out, handle)


@calls.answer("cuModuleGetLoadingMode")
def _loading_mode(gpu: Forwarder, out: int) -> None:
    from cuda.bindings.driver import CUmoduleLoadingMode

    put_int(out, CUmoduleLoadingMode.CU_MODULE_EAGER_LOADING)


@calls.answer("cuModuleGetFunction", "cuLibraryGetKernel")
def _find_kernel(gpu: Forwarder, out: int, handle: int, name_pointer: int) -> None:
    loaded, name = gpu.handles.get(handle, LoadedModule), get_text(name_pointer)
    if name not in loaded.module.kernels:
        raise DeviceError("CUDA_ERROR_NOT_FOUND", _no_such_kernel(name, loaded.module))
    if name not in loaded.kernels:
        loaded.kernels[name] = gpu.handles.add(Kernel(loaded, name))
    put_word(out, loaded.kernels[name])


def _no_such_kernel(name: str, module: cmd.Module) -> str:
    if any(f"{len(name)}{name}" in kernel for kernel in module.kernels if kernel.startswith("_Z")):
        return f'C++ has mangled the name of {name}: declare it extern "C" __global__'
    present = ", ".join(module.kernels) or "no __global__ function"
    return f"there is no kernel called {name}: the source has {present}"


@calls.answer("cuModuleGetGlobal", "cuLibraryGetGlobal")
def _find_variable(gpu: Forwarder, address: int, size: int, handle: int, name: int) -> None:
    span = gpu.handles.get(handle, LoadedModule).module.variables.get(get_text(name))
    if span is None:
        raise DeviceError("CUDA_ERROR_NOT_FOUND", f"there is no variable called {get_text(name)}")
    put_word(address, span.address)
    put_word(size, span.size)


@calls.answer("cuFuncGetParamInfo", "cuKernelGetParamInfo")
def _parameter(gpu: Forwarder, handle: int, index: int, offset: int, size: int) -> None:
    kernel = gpu.handles.get(handle, Kernel)
    parameters = kernel.owner.module.kernels[kernel.name]
    if index >= len(parameters):
        raise invalid_value(f"{kernel.name} has only {len(parameters)} parameters")
    put_word(offset, parameters[index].offset)
    put_word(size, parameters[index].size)


def describe(gpu: Forwarder, kernel: Kernel) -> cmd.KernelInfo:
    if kernel.info is None:
        kernel.info = gpu.send(cmd.DescribeKernel(kernel.owner.module.handle, kernel.name))
    return kernel.info


@calls.answer("cuFuncGetAttribute", "cuKernelGetAttribute")
def _attribute(gpu: Forwarder, out: int, attribute: int, handle: int, device: int = 0) -> None:
    kernel = gpu.handles.get(handle, Kernel)
    if attribute in kernel.attributes:
        value = kernel.attributes[attribute]
    elif attribute in range(len(_ASSEMBLED)):
        value = getattr(describe(gpu, kernel), _ASSEMBLED[attribute])
    elif attribute in _VERSIONS:
        value = 10 * gpu.info.compute_capability[0] + gpu.info.compute_capability[1]
    elif attribute == MAX_DYNAMIC_SHARED:
        value = gpu.info.attributes["MAX_SHARED_MEMORY_PER_BLOCK"]
        value -= describe(gpu, kernel).shared_bytes
    else:
        value = -1 if attribute == _CARVEOUT else 0
    put_int(out, value)


@calls.answer("cuFuncSetAttribute")
def _set_attribute(gpu: Forwarder, handle: int, attribute: int, value: int) -> None:
    if attribute < MAX_DYNAMIC_SHARED:
        raise invalid_value("this attribute of a kernel cannot be set")
    if attribute == MAX_DYNAMIC_SHARED:
        most = gpu.info.attributes["MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"]
        if value > most:
            raise invalid_value(f"a block can have at most {most:,} bytes of shared memory")
    gpu.handles.get(handle, Kernel).attributes[attribute] = value


@calls.answer("cuKernelSetAttribute")
def _set_kernel_attribute(
    gpu: Forwarder, attribute: int, value: int, handle: int, device: int
) -> None:
    _set_attribute(gpu, handle, attribute, value)
