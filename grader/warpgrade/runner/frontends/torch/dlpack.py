"""DLPack's capsules. Other libraries see CUDA in them, where PyTorch sees an outside device."""

import ctypes
import functools
from typing import Any

import torch

CUDA, OUTSIDE = 2, 12
"""`kDLCUDA` and `kDLExtDev`."""
_UNSIGNED = 1
_HEADER_BYTES = {b"dltensor": 0, b"dltensor_versioned": 32}
"""What comes before the `DLTensor`, by the capsule's name."""

_tensor_of = torch._C._from_dlpack
_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device", ctypes.c_int32),
        ("axes", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("offset", ctypes.c_uint64),
        ("owner", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
    )


def empty_tensor(device: int) -> Any:
    """A new tensor of no bytes. Python has no other way to make the first one on a device."""
    return _tensor_of(_new_capsule(ctypes.addressof(_no_bytes(device)), b"dltensor", None))


@functools.cache
def _no_bytes(device: int) -> _ManagedTensor:
    shape = ctypes.pointer(ctypes.c_int64(0))
    return _ManagedTensor(None, OUTSIDE, device, 1, _UNSIGNED, 8, 1, shape)


def relabel(capsule: Any, old: int, new: int) -> Any:
    """Change the type of device in a capsule that has not been used, and return the capsule."""
    if type(capsule).__name__ == "PyCapsule" and (name := _capsule_name(capsule)) in _HEADER_BYTES:
        tensor = _ManagedTensor.from_address(_capsule_pointer(capsule, name) + _HEADER_BYTES[name])
        if tensor.device_type == old:
            tensor.device_type = new
    return capsule
