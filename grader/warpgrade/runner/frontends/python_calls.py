"""Calls a Python `solve`: the judge's messages become its arguments, and its results messages."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from warpgrade.dtypes import BFLOAT16, kind_of, numpy_dtype
from warpgrade.languages import LIBRARIES
from warpgrade.languages.numba import NUMBA
from warpgrade.languages.triton import TRITON
from warpgrade.protocol.commands import Span
from warpgrade.protocol.runner import NESTED_ARRAY, Call, DeviceArray, HostArray, Outcome, Scalar
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.memory import unpin
from warpgrade.runner.frontends import library, torch


class PythonProgram:
    def __init__(
        self, solve: Callable[..., Any], names: Sequence[str], language: str, gpu: Forwarder
    ) -> None:
        """`names` are its parameters, and `language` is the one whose arrays it gets."""
        self._solve, self._names, self._language, self._gpu = solve, names, language, gpu
        self._returned: Any = None
        """What `solve` returned, kept alive so that the judge can read it from the device."""
        self._to_unpin: list[Any] = []
        """The last call's host arrays. If it failed, a deferred copy may still be due to one."""

    def call(self, request: Call) -> Outcome:
        gpu, self._returned = self._gpu, None
        while self._to_unpin:
            unpin(gpu, self._to_unpin.pop().ctypes.data)
        values = [_to_argument(each, self._language, gpu) for each in request.arguments]
        pairs = zip(request.arguments, values, strict=True)
        on_host = [(array, given.pinned) for given, array in pairs if isinstance(given, HostArray)]
        self._to_unpin = [array for array, _ in on_host]
        if LIBRARIES[self._language].arrays == "torch":
            values = [torch.host_array(it) if isinstance(it, np.ndarray) else it for it in values]
        self._returned = self._solve(*values)
        named = zip((*self._names, "its result"), (*values, self._returned), strict=False)
        spans = ((name, at.address, at.size) for name, it in named if (at := _host_span(it)))
        if finding := gpu.order.left_in_flight(spans):
            gpu.report(finding)
        gpu.synchronize()
        host_arrays = tuple(_to_host_array(*each) for each in on_host)
        nested: list[DeviceArray | HostArray] = []
        returned = _to_message(self._returned, nested)
        return Outcome(returned=returned, nested_arrays=tuple(nested), host_arrays=host_arrays)


def _to_argument(argument: DeviceArray | HostArray | Scalar, language: str, gpu: Forwarder) -> Any:
    if isinstance(argument, Scalar):
        value = json.loads(argument.json)
        if language == TRITON.name:
            return value  # Triton launches only with Python's own numbers.
        if argument.dtype == BFLOAT16 and language == NUMBA.name:
            return np.float32(value)  # The same number, since Numba cannot launch with a bfloat16.
        return numpy_dtype(argument.dtype).type(value) if argument.dtype else value
    if isinstance(argument, HostArray):
        dtype = numpy_dtype(argument.dtype)
        array = np.frombuffer(argument.data, dtype).reshape(argument.shape).copy()
        if argument.pinned:
            gpu.pinned_memory.add(array.ctypes.data, array.nbytes)
        return array
    return library(language).device_array(argument)


def _host_span(value: Any) -> Span | None:
    if isinstance(value, np.ndarray):
        return Span(value.ctypes.data, value.nbytes)
    return torch.host_span(value) if torch.is_tensor(value) else None


def _to_message(
    value: Any, nested: list[DeviceArray | HostArray]
) -> DeviceArray | HostArray | Scalar | None:
    """The arrays inside a list or a dict are added to `nested`."""

    def stand_in(item: Any) -> Any:
        if array := _to_array(item):
            nested.append(array)
            return {NESTED_ARRAY: len(nested) - 1}
        return item.tolist() if isinstance(item, np.ndarray | np.generic) else _name_of(item)

    if value is None:
        return None
    if array := _to_array(value):
        return array
    is_typed = isinstance(value, np.generic) and kind_of(value) in "biufc"
    try:
        return Scalar(json.dumps(value, default=stand_in), value.dtype.name if is_typed else None)
    except (TypeError, ValueError, RecursionError):
        return Scalar(json.dumps(_name_of(object())))


def _to_array(value: Any) -> DeviceArray | HostArray | None:
    if torch.is_tensor(value):
        return torch.to_message(value)
    if hasattr(value, "__cuda_array_interface__"):
        interface = value.__cuda_array_interface__
        if interface.get("strides") is None:
            name = BFLOAT16 if _is_bfloat16(value) else np.dtype(interface["typestr"]).name
            shape = tuple(map(int, interface["shape"]))
            return DeviceArray(int(interface["data"][0] or 0), name, shape)
        value = value.get() if hasattr(value, "get") else value.copy_to_host()
    is_numeric = isinstance(value, np.ndarray) and kind_of(value) in "biufc"
    return _to_host_array(value) if is_numeric else None


def _is_bfloat16(array: Any) -> bool:
    """CUDA's array interface has no name for it, and says only that an item has two bytes."""
    return str(getattr(array, "dtype", "")).endswith(BFLOAT16)


def _to_host_array(array: Any, pinned: bool = False) -> HostArray:
    return HostArray(array.tobytes(), array.dtype.name, array.shape, pinned)


def _name_of(value: Any) -> str:
    return f"<{type(value).__name__}>"
