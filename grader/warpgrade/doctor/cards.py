"""Checks the driver and each card, and whether they suit the toolkit."""

import contextlib
import os
import platform
from collections.abc import Iterator
from pathlib import Path

from warpgrade.doctor.checks import Check, dotted, own_environment, pip
from warpgrade.doctor.probes import ProbeFailure
from warpgrade.doctor.probes.driver import Connections, Driver, Gpu, Links
from warpgrade.doctor.probes.toolkit import Toolkit
from warpgrade.doctor.software import installed_versions, numba_cuda

MINIMUM_DRIVERS = {12: 525, 13: 580}
"""The oldest driver release for each major version of CUDA. It suits all of its toolkits."""

# Each precision, with the compute capability that first had it in hardware.
_PRECISIONS = {"float64": (1, 3), "float32": (1, 0), "float16": (5, 3), "bfloat16": (8, 0)}
_TENSOR_PRECISIONS = {
    "float16": (7, 0), "int8": (7, 2), "bfloat16": (8, 0), "tf32": (8, 0), "float64": (8, 0),
    "fp8": (8, 9), "fp4": (10, 0),
}  # fmt: skip
# Tensor cores take float64 only on the cards made for data centres.
_FLOAT64_TENSOR_CARDS = ((8, 0), (9, 0), (10, 0))

_NVIDIA_VENDOR, _DISPLAY_CLASS = "0x10de", "0x03"
_VIRTUAL = "The virtual GPU grades without one."
_NEEDS_REBOOT = ("CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "CUDA_ERROR_UNKNOWN", "crash", "hang")


def check_cards(
    driver: Driver | ProbeFailure,
    connections: Connections | ProbeFailure,
    toolkit: Toolkit | ProbeFailure,
    series: int,
) -> Iterator[Check]:
    if isinstance(driver, ProbeFailure):
        yield _check_failure(driver)
        return
    known = connections if isinstance(connections, Connections) else Connections("", {})
    found = f"{known.release or 'Of unknown release'}, for CUDA up to {dotted(driver.cuda)}"
    if driver.cuda[0] < series:
        detail = f"{found}. CUDA {series} needs release {MINIMUM_DRIVERS[series]} or later."
        yield Check("Driver", "problem", detail, _install_driver())
    else:
        yield Check("Driver", "ok", found)
    for number, gpu in enumerate(driver.gpus):
        detail = _describe(gpu, known.by_uuid.get(gpu.uuid))
        yield _check_target(Check(f"GPU {number}", "ok", detail), gpu, toolkit, series)


def precisions(capability: tuple[int, int]) -> str:
    plain = ", ".join(name for name, first in _PRECISIONS.items() if capability >= first)
    tensor = [
        name
        for name, first in _TENSOR_PRECISIONS.items()
        if capability >= first and (name != "float64" or capability in _FLOAT64_TENSOR_CARDS)
    ]
    return f"{plain}; tensor cores: {', '.join(tensor)}" if tensor else f"{plain}; no tensor cores"


def _describe(gpu: Gpu, links: Links | None) -> str:
    ways = []
    if links and links.pcie_generation:
        ways.append(f"PCIe {links.pcie_generation}.0 x{links.pcie_lanes}")
    if links:
        ways.append(f"{links.nvlinks} NVLink links" if links.nvlinks else "no NVLink")
    if gpu.peers:
        ways.append(f"direct access to GPU {', '.join(map(str, gpu.peers))}")
    return (
        f"{gpu.name}, {gpu.memory_bytes / 2**30:.1f} GiB, {gpu.multiprocessors} SMs, "
        f"compute capability {dotted(gpu.compute_capability)}\n"
        f"Precisions: {precisions(gpu.compute_capability)}\n"
        f"Links: {', '.join(ways) or 'NVML does not report them'}"
    )


def _check_target(check: Check, gpu: Gpu, toolkit: Toolkit | ProbeFailure, series: int) -> Check:
    if isinstance(toolkit, ProbeFailure) or gpu.compute_capability in toolkit.targets:
        return check
    detail = f"{check.detail}\nCUDA {dotted(toolkit.nvrtc)} cannot compile for this card."
    if gpu.compute_capability < min(toolkit.targets):
        if series == 12:
            return Check(check.name, "note", f"{detail} {_VIRTUAL}")
        detail += " In an environment of its own, Warpgrade brings CUDA 12."
        return Check(check.name, "problem", detail, own_environment())
    if series == 12:
        detail += " With CUDA 13, only Numba programs can be graded."
        return Check(check.name, "problem", detail, _change_to_cuda_13())
    remedy = pip("install", "--upgrade", "cuda-toolkit[cccl,cudart,nvrtc,nvvm,nvjitlink]==13.*")
    return Check(check.name, "problem", detail, remedy)


def _change_to_cuda_13() -> str:
    """The command that switches to CUDA 13. It removes CUDA 12's wheels, which would still load."""
    old = sorted(name for name in installed_versions() if name.endswith(("-cu12", "-cuda12x")))
    install = pip("install", numba_cuda(13))
    return f"{pip('uninstall', *old)} && {install}" if old else install


def _check_failure(failure: ProbeFailure) -> Check:
    # cuda-bindings 13.0 reports a missing driver in the second way.
    if failure.code == "DynamicLibNotFoundError" or "Failed to dlopen libcuda" in failure.reason:
        if not _card_is_plugged_in():
            return Check("GPU", "note", f"There is no NVIDIA card. {_VIRTUAL}")
        detail = f"There is an NVIDIA card, but not its driver. {_VIRTUAL}"
        return Check("Driver", "note", detail, _install_driver())
    if failure.code == "CUDA_ERROR_NO_DEVICE":
        if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
            detail = f'CUDA_VISIBLE_DEVICES="{chosen}" leaves no card. {_VIRTUAL}'
            return Check("GPU", "note", detail, "unset CUDA_VISIBLE_DEVICES")
        return Check("GPU", "note", f"The driver finds no card. {_VIRTUAL}", "nvidia-smi")
    if failure.code == "CUDA_ERROR_STUB_LIBRARY":
        detail = "A toolkit's stub of libcuda.so is found before the driver's own."
        return Check("Driver", "problem", detail, "unset LD_LIBRARY_PATH")
    if failure.code in ("ModuleNotFoundError", "ImportError"):
        return Check("GPU", "note", f"Not looked for, since the bindings do not load: {failure}.")
    remedy = "sudo reboot" if failure.code in _NEEDS_REBOOT else _install_driver()
    return Check("Driver", "problem", f"The driver does not work: {failure}.", remedy)


def _card_is_plugged_in() -> bool:
    for device in Path("/sys/bus/pci/devices").glob("*"):
        with contextlib.suppress(OSError):
            vendor, kind = ((device / name).read_text() for name in ("vendor", "class"))
            if vendor.startswith(_NVIDIA_VENDOR) and kind.startswith(_DISPLAY_CLASS):
                return True
    return False


def _install_driver() -> str:
    if "microsoft" in platform.release().lower():
        return "wsl.exe --update  # after updating NVIDIA's driver in Windows; install none in WSL"
    if Path("/.dockerenv").exists():
        return "docker run --gpus all ...  # on a host with a current driver"
    try:
        system = platform.freedesktop_os_release()
    except OSError:
        system = {}
    family = f"{system.get('ID')} {system.get('ID_LIKE')}"
    if "ubuntu" in family:
        return "sudo ubuntu-drivers install && sudo reboot"
    if "debian" in family:
        return "sudo apt install nvidia-driver && sudo reboot  # from non-free"
    if "arch" in family:
        return "sudo pacman -S nvidia-open && sudo reboot"
    installer = "zypper" if "suse" in family else "dnf"
    return f"sudo {installer} install cuda-drivers && sudo reboot  # from NVIDIA's repository"
