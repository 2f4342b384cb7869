"""Calls CUDA's driver and opens the card. Only calls that are alike in CUDA 12 and 13 are used."""

import contextlib
import os
from typing import Any

from cuda.bindings import driver as cu

from warpgrade.device.cuda.faults import NO_CARD_ADVICE
from warpgrade.protocol.commands import DeviceError, DeviceInfo

__all__ = ["call", "cu", "invalid_value"]

_ATTRIBUTE_PREFIX = "CU_DEVICE_ATTRIBUTE_"
_OLD_DRIVER = "Update NVIDIA's driver: CUDA 12 needs version 525 or later, and CUDA 13 needs 580."
_REMEDIES = {
    "CUDA_ERROR_NO_DEVICE": "Check that nvidia-smi lists a card, and CUDA_VISIBLE_DEVICES if set.",
    "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH": "The driver was updated while loaded: reboot.",
    "CUDA_ERROR_OUT_OF_MEMORY": "Other programs hold the card's memory: nvidia-smi lists them.",
    "CUDA_ERROR_DEVICE_UNAVAILABLE": "Another program has the card to itself: see nvidia-smi.",
    "CUDA_ERROR_NO_BINARY_FOR_GPU": "The card needs another version of NVIDIA's CUDA wheels.",
    "CUDA_ERROR_INVALID_IMAGE": _OLD_DRIVER,
    "CUDA_ERROR_INSUFFICIENT_DRIVER": _OLD_DRIVER,
}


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


class Card:
    """The first card that CUDA may see, with its context made current, and one stream."""

    def __init__(self) -> None:
        # With lazy loading, the time to load a kernel would count towards its first launch.
        os.environ["CUDA_MODULE_LOADING"] = "EAGER"
        call(cu.cuInit, 0)
        device = call(cu.cuDeviceGet, 0)
        call(cu.cuCtxSetCurrent, call(cu.cuDevicePrimaryCtxRetain, device))
        self.name: str = call(cu.cuDeviceGetName, 256, device).partition(b"\0")[0].decode()
        self.attributes: dict[str, int] = {}
        for name, attribute in cu.CUdevice_attribute.__members__.items():
            # An older driver refuses the newer attributes.
            with contextlib.suppress(DeviceError):
                value = call(cu.cuDeviceGetAttribute, attribute, device)
                self.attributes[name.removeprefix(_ATTRIBUTE_PREFIX)] = value
        self.compute_capability = (
            self.attributes["COMPUTE_CAPABILITY_MAJOR"],
            self.attributes["COMPUTE_CAPABILITY_MINOR"],
        )
        self.stream = call(cu.cuStreamCreate, int(cu.CUstream_flags.CU_STREAM_NON_BLOCKING))

    def describe(self) -> DeviceInfo:
        free, total = call(cu.cuMemGetInfo)
        return DeviceInfo("cuda", self.name, self.compute_capability, total, free, self.attributes)

    def finish(self) -> None:
        call(cu.cuStreamSynchronize, self.stream)


def no_card(error: Exception) -> DeviceError:
    """Build the error that says why no card works, and what to do about it."""
    if isinstance(error, DeviceError):
        reason = f"{error} ({error.code}). {_REMEDIES.get(error.code, 'Try nvidia-smi.')}"
    elif "libcuda" in str(error) or '"cuda"' in str(error):
        reason = "NVIDIA's driver (libcuda.so.1) is not installed."
    else:
        reason = f"{error}."
    message = f"No CUDA card works here: {reason}{NO_CARD_ADVICE}"
    return DeviceError("CUDA_ERROR_NO_DEVICE", message)
