"""A submission's faults, and whose fault it is when one of its processes ends."""

import os
import signal
import tempfile

from warpgrade.device.backend import DEVICE_FAULT_STATUS
from warpgrade.errors import GraderError
from warpgrade.findings import Finding, Place
from warpgrade.sandbox.interface import Ending, Limits

_SIGNALS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_LEAST_FREE_BYTES = 32 * 2**20
_LEAST_FREE_FILES = 64


def raise_if_machines_fault(ending: Ending) -> None:
    """For the device's ending. A submission can crash it, but not signal it or set its status."""
    if ending.cause == "signal" and ending.code in _SIGNALS_FROM_OUTSIDE:
        raise GraderError(f"the device {describe(ending)}, on a signal from outside.")
    if ending.cause == "exit" and ending.code == DEVICE_FAULT_STATUS:
        raise GraderError(stderr_tail(ending).removeprefix(": "))


def require_room() -> None:
    """On a full disk, a sound program fails as it saves a file or compiles a kernel."""
    disk = os.statvfs(folder := tempfile.gettempdir())
    # A file system that sets no limit gives a total of 0.
    no_bytes = disk.f_blocks and disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES
    if no_bytes or (disk.f_files and disk.f_favail < _LEAST_FREE_FILES):
        raise GraderError(f"the disk that holds {folder} is full. Free some room, or set TMPDIR.")


def overtime(seconds: float, place: Place | None = None, *, in_kernel: bool) -> Finding:
    where = "A kernel was still running" if in_kernel else "Your Python code was still running"
    return Finding(
        "hang",
        f"{where} after {seconds:g} seconds, so it was stopped. "
        "Look for a loop whose condition never becomes false.",
        file=place.file if place else None,
        line=place.line if place else None,
    )


def runner_ended(ending: Ending, limits: Limits) -> Finding:
    if ending.cause == "stopped":
        return Finding("exception", "Your program closed its connection to the grader.")
    if ending.cause == "time":
        return overtime(limits.seconds, in_kernel=False)
    reasons = {
        "memory": f"used more than the {limits.memory_bytes >> 20:,} MiB of host memory allowed",
        "processes": f"started more than the {limits.processes} threads and processes allowed",
        "output": f"printed more than the {limits.output_bytes >> 10:,} KiB allowed",
        "disk": f"wrote more than the {limits.scratch_bytes >> 20:,} MiB of files allowed",
    }
    if ending.cause in reasons:
        return Finding("exception", f"Your program {reasons[ending.cause]}, so it was stopped.")
    return Finding("exception", f"Your program {describe(ending)} before it had finished.")


def device_ended(ending: Ending | None, limits: Limits) -> Finding:
    if ending and ending.cause == "time":
        return overtime(limits.seconds, in_kernel=True)
    if ending and ending.cause == "memory":
        return Finding(
            "exception", "Your program used more device memory than the grader has for it."
        )
    return Finding(
        "unsupported",
        f"The device {describe(ending)} while it ran your program{stderr_tail(ending)}\n"
        "If your program is ordinary CUDA, this is a bug in Warpgrade: tell your instructor.",
    )


def describe(ending: Ending | None) -> str:
    """How a process ended, as the rest of a sentence."""
    if ending is None:
        return "stopped answering"
    if ending.cause == "signal":
        return f"crashed ({signal.strsignal(ending.code) or ending.code})"
    if ending.cause == "exit":
        return f"exited with status {ending.code}"
    return f"was stopped at its {ending.cause} limit"


def stderr_tail(ending: Ending | None) -> str:
    lines = ending.output.strip().splitlines() if ending else []
    return f": {lines[-1][:500]}" if lines else "."
