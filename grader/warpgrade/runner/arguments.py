"""The arguments of `solve` as the student's library knows them, and its result as a message."""

import json
import math
from typing import Any

import numpy as np

from warpgrade.protocol.runner import DeviceArray, HostArray, Scalar
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.frontends import frontend


def to_value(argument: DeviceArray | HostArray | Scalar, language: str, gpu: Forwarder) -> Any:
    if isinstance(argument, Scalar):
        value = json.loads(argument.json)
        return np.dtype(argument.dtype).type(value) if argument.dtype else value
    dtype = np.dtype(argument.dtype)
    if isinstance(argument, HostArray):
        array = np.frombuffer(argument.data, dtype).reshape(argument.shape).copy()
        if argument.pinned:
            gpu.pinned_memory.add(array.ctypes.data, array.nbytes)
        return array
    size = dtype.itemsize * math.prod(argument.shape)
    gpu.device_memory.add(argument.address, size)
    return frontend(language).device_array(argument)


def to_message(value: Any) -> DeviceArray | HostArray | Scalar | None:
    if value is None:
        return None
    if hasattr(value, "__cuda_array_interface__"):
        interface = value.__cuda_array_interface__
        if interface.get("strides") is None:
            dtype, shape = np.dtype(interface["typestr"]).name, tuple(map(int, interface["shape"]))
            return DeviceArray(int(interface["data"][0] or 0), dtype, shape)
        value = value.get() if hasattr(value, "get") else value.copy_to_host()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return to_host_array(value)
    dtype_name = value.dtype.name if isinstance(value, np.number | np.bool_) else None
    try:
        return Scalar(json.dumps(value, default=_plain), dtype_name)
    except (TypeError, ValueError, RecursionError):
        return Scalar(json.dumps(_plain(object())))


def to_host_array(array: Any, pinned: bool = False) -> HostArray:
    return HostArray(array.tobytes(), array.dtype.name, array.shape, pinned)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return f"<{type(value).__name__}>"
