"""The probes that load NVIDIA's libraries. Each runs in a child, since it may crash or hang.

The doctor imports these modules too, so a probe imports its libraries inside its function.
"""

import contextlib
import json
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar, get_type_hints

from warpgrade.protocol.codec import ProtocolError, decode
from warpgrade.sandbox.environment import child_environment

Found = TypeVar("Found")

PROGRAM = ("-P", "-m", "warpgrade.doctor.probes")
SECONDS = 60.0
_KILL_SECONDS = 2.0
_MAX_REASON_CHARACTERS = 300


@dataclass(frozen=True)
class ProbeFailure:
    code: str
    """CUDA's name for the error, the exception's type, `crash` or `hang`."""
    reason: str

    def __str__(self) -> str:
        return self.reason[:_MAX_REASON_CHARACTERS].rstrip(".") or self.code


def run_probe(
    probe: Callable[..., Found], *arguments: object, timeout_factor: int = 1
) -> Found | ProbeFailure:
    """Call `probe` in a child process, which passes it the `arguments` as strings."""
    module, expected = probe.__module__.rpartition(".")[2], get_type_hints(probe)["return"]
    command = [sys.executable, *PROGRAM, module, probe.__name__, *map(str, arguments)]
    child = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=child_environment(),
    )
    try:
        answer, stderr = child.communicate(timeout=SECONDS * timeout_factor)
    except subprocess.TimeoutExpired:
        return ProbeFailure("hang", f"it gave no answer in {SECONDS * timeout_factor:g} s")
    finally:
        child.kill()
        # A process that is stuck inside a driver can survive SIGKILL.
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(_KILL_SECONDS)
    try:
        found: Found | ProbeFailure = decode(json.loads(answer), expected | ProbeFailure)
    except (ValueError, ProtocolError):
        last_line = stderr.decode(errors="replace").strip().rpartition("\n")[2]
        status = child.returncode
        ending = (signal.strsignal(-status) if status < 0 else None) or f"exit status {status}"
        return ProbeFailure("crash", f"it crashed ({ending}). {last_line}".strip())
    return found
