"""Points the function tables of `cuda.bindings` at Python callbacks.

Cython modules call each other through the capsules in `__pyx_capi__`, which each reads once, when
it is imported. So every module imported later calls the callbacks, and `libcuda` is never opened.
"""

import atexit
import ctypes
import functools
import importlib
import re
import sys
from collections.abc import Callable
from typing import Any

from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.driver.calls import Call
from warpgrade.runner.driver.forwarder import Forwarder

_TYPE_OF_64_BITS = re.compile(
    r"\*|size_t|CU(deviceptr|stream|context|event|module|library|kernel|function)$"
    r"|cuda(Stream|Event)_t|Callback|[hH]ostFn|B2DSize"
)
_RESULTS = {"CUresult": ctypes.c_int, "cudaError_t": ctypes.c_int, "char const *": ctypes.c_void_p}
_UNKNOWN_ERROR = 999
_CALLED_AFTER_PYTHON = "cuDevicePrimaryCtxRelease"
"""cuda-core 1.2 calls this from a C++ destructor, once the interpreter has shut down."""

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_set_pointer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)(
    ("PyCapsule_SetPointer", ctypes.pythonapi)
)

_current: list[Forwarder] = []
"""Holds the forwarder in use. It is emptied at exit, when nothing needs freeing any more."""


def redirect(forwarder: Forwarder, calls: dict[str, Call]) -> None:
    if not _current:
        _replace_tables(calls)
        atexit.register(_current.clear)
    _current[:] = [forwarder]


def _replace_tables(calls: dict[str, Call]) -> None:
    if "cuda.bindings.driver" in sys.modules:
        raise RuntimeError("cuda.bindings.driver was imported before its calls were forwarded")
    addresses = {}
    for module in ("cydriver", "cyruntime"):
        capsules = importlib.import_module(f"cuda.bindings.{module}").__pyx_capi__
        for name, capsule in capsules.items():
            result, _, parameters = _capsule_name(capsule).decode().rstrip(")").partition("(")
            if name.startswith("cu") and result.strip() in _RESULTS:
                call = calls.get(name.removesuffix("_v2") if name.startswith("cuda") else name)
                addresses[name] = _callback(name, call, _RESULTS[result.strip()], parameters)
                _set_pointer(capsule, addresses[name])
    _replace_loader_table(addresses)


def _replace_loader_table(addresses: dict[str, int]) -> None:
    """Patch the loader too, since `cuda.core` looks its pointers up there by versioned symbol."""
    table = {
        f"__{name}{version}": address
        for name, address in addresses.items()
        for version in ("", "_v2", "_v3", "_v4")
    }
    try:
        loader: Any = importlib.import_module("cuda.bindings._internal.driver")
    except ImportError:
        loader = importlib.import_module("cuda.bindings._bindings.cydriver")
    loader._inspect_function_pointers = lambda: table
    loader._inspect_function_pointer = lambda symbol: table[symbol]


def _callback(name: str, call: Call | None, result: Any, parameters: str) -> int:
    if name.startswith(_CALLED_AFTER_PYTHON):
        # A callback would crash by then. This C function ignores its arguments, and returns 0.
        return ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p).value or 0
    if call is None:
        call, parameters = Call(lambda forwarder: forwarder.refuse_call(name)), "void"
    kinds = [_c_type(parameter) for parameter in parameters.split(", ") if parameter != "void"]
    callback = ctypes.CFUNCTYPE(result, *kinds)(_guarded(call))
    # Finalisers call it while the interpreter is being torn down, so it must never be freed.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(callback))
    return ctypes.cast(callback, ctypes.c_void_p).value or 0


@functools.cache
def _c_type(parameter: str) -> Any:
    if _TYPE_OF_64_BITS.search(parameter):
        return ctypes.c_uint64
    return ctypes.c_uint if parameter.startswith("unsigned") else ctypes.c_int


def _guarded(call: Call) -> Callable[..., int]:
    """Wrap a call so that an exception, which cannot cross C, is stored and becomes a code."""
    current = _current

    def enter(*arguments: int) -> int:
        if not current:
            return 0
        forwarder = current[0]
        try:
            return forwarder.perform(call, arguments) or 0
        except DeviceError as error:
            return forwarder.fail(error)
        except BaseException as error:
            forwarder.fatal_error = forwarder.fatal_error or error
            return _UNKNOWN_ERROR

    return enter
