"""Compares the virtual GPU's findings with those of `compute-sanitizer`, for the same PTX."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator

from warpgrade.calibration.record import FindingCheck
from warpgrade.sandbox.environment import TOOLKIT_VARIABLES, child_environment
from warpgrade.sandbox.gpu import card_lock

SECONDS = 60
CLEAN = "no_fault"
KERNELS = {
    "memcheck": ("global_overrun", "misaligned_store"),
    "racecheck": ("missing_barrier",),
    "synccheck": ("lane_outside_its_mask",),
}
"""The faulty kernels that each sanitizer tool should catch. Each tool runs `CLEAN` first."""

_PROGRAM = (sys.executable, "-P", "-m", "warpgrade.calibration.planted")
_KINDS = {
    "is out of bounds": "out-of-bounds",
    "is misaligned": "misaligned",
    "Race reported": "race",
    "Barrier error": "barrier-divergence",
}
_SUMMARY = re.compile(r"(?:ERROR|RACECHECK) SUMMARY: \d+")
_TOOL_ERROR = re.compile(r"^=+ (?:Error|Internal Sanitizer Error): (.+)", re.MULTILINE)
_ANSWER = re.compile(r'^\{".*\}$', re.MULTILINE)


class _NoAnswer(Exception):
    """The program or the sanitizer did not run to the end."""


def find_sanitizer() -> str | None:
    toolkits = [*filter(None, map(os.environ.get, TOOLKIT_VARIABLES)), "/usr/local/cuda"]
    folders = [os.environ.get("PATH", ""), *(f"{toolkit}/bin" for toolkit in toolkits)]
    return shutil.which("compute-sanitizer", path=os.pathsep.join(folders))


def kinds_in(log: str) -> tuple[str, ...]:
    """What `compute-sanitizer` reported, as Warpgrade's kinds of finding."""
    return tuple(sorted(kind for words, kind in _KINDS.items() if words in log))


def check_findings() -> Iterator[FindingCheck]:
    if not (sanitizer := find_sanitizer()):
        note = "compute-sanitizer, from NVIDIA's CUDA toolkit, is not installed."
        yield FindingCheck("", "", "skipped", note=note)
        return
    every = [CLEAN, *(kernel for kernels in KERNELS.values() for kernel in kernels)]
    try:
        ours = _answer_in(_run([*_PROGRAM, "virtual", *every]))
    except _NoAnswer as error:
        yield FindingCheck("", "", "failed", note=f"The virtual GPU did not run them: {error}")
        return
    for tool, kernels in KERNELS.items():
        yield from _check_tool(sanitizer, tool, kernels, ours)


def _check_tool(
    sanitizer: str, tool: str, kernels: tuple[str, ...], ours: dict[str, list[str]]
) -> Iterator[FindingCheck]:
    for kernel in (CLEAN, *kernels):
        found = tuple(ours[kernel])
        try:
            theirs = _sanitize(sanitizer, tool, kernel)
        except _NoAnswer as error:
            # On some hosts, such as gVisor's, the tool works for no program at all.
            if kernel == CLEAN:
                yield FindingCheck("", tool, "skipped", note=f"It does not work here: {error}")
                return
            yield FindingCheck(kernel, tool, "failed", found, note=str(error))
        else:
            agreed = found == theirs and bool(found) == (kernel != CLEAN)
            yield FindingCheck(kernel, tool, "ok" if agreed else "failed", found, theirs)


def _sanitize(sanitizer: str, tool: str, kernel: str) -> tuple[str, ...]:
    # The back end asks for attributes that an older driver refuses, which is no fault.
    options = ["--tool", tool, "--report-api-errors", "no", "--launch-timeout", str(SECONDS)]
    with card_lock():
        log = _run([sanitizer, *options, *_PROGRAM, "cuda", kernel])
    kinds = kinds_in(log)
    if not kinds:
        # An empty report counts only if the kernel ran and the tool monitored it.
        if tool_error := _TOOL_ERROR.search(log):
            raise _NoAnswer(tool_error[1])
        _answer_in(log)
        if not _SUMMARY.search(log):
            raise _NoAnswer("compute-sanitizer gave no summary.")
    return kinds


def _run(command: list[str]) -> str:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=child_environment(),
            errors="replace",
            timeout=SECONDS,
        ).stdout
    except subprocess.TimeoutExpired:
        raise _NoAnswer(f"there was no answer in {SECONDS} s.") from None
    except OSError as error:
        raise _NoAnswer(str(error)) from error


def _answer_in(log: str) -> dict[str, list[str]]:
    if not (line := _ANSWER.search(log)):
        lines = [line for line in log.splitlines() if line.strip() and not line.startswith("=")]
        raise _NoAnswer(lines[-1][:300] if lines else "the program printed nothing.")
    answer: dict[str, list[str]] = json.loads(line[0])
    return answer
