"""Calls CUDA's driver and opens the card. Only calls that are alike in CUDA 12 and 13 are used."""

from typing import Any

from cuda.bindings import driver as cu

from warpgrade.protocol.commands import DeviceError

__all__ = ["call", "cu", "invalid_value"]


def call(function: Any, *arguments: object) -> Any:
    """Call the driver, and raise `DeviceError` on failure. Returns None, one value or a tuple."""
    try:
        status, *results = function(*arguments)
    except OverflowError as error:
        raise invalid_value(f"{function.__name__} was given a number out of range") from error
    if status != cu.CUresult.CUDA_SUCCESS:
        described, text = cu.cuGetErrorString(status)
        reason = status.name if described else text.decode(errors="replace")
        raise DeviceError(status.name, f"{function.__name__}: {reason}")
    return results[0] if len(results) == 1 else tuple(results) or None


def invalid_value(message: str) -> DeviceError:
    return DeviceError("CUDA_ERROR_INVALID_VALUE", message)
