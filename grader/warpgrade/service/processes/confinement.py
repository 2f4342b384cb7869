"""What must hold before a process may run strangers' code."""

from pathlib import Path

from warpgrade import sandbox
from warpgrade.errors import UsageError
from warpgrade.sandbox.access import access_for
from warpgrade.sandbox.gpu import HostCard


def require_sandbox(choice: str, data: Path) -> str:
    """The name of the sandbox to use from now on. Raises `SandboxError` if there is none."""
    if choice == "none":
        raise UsageError(
            "A worker runs code from strangers, so it needs a sandbox. Use auto, docker or local."
        )
    name = sandbox.choose(choice).name
    for folder in access_for(sandbox.Job("", {}, kernel_cache=True), HostCard("any")).readable:
        if data.is_relative_to(Path(folder).resolve()):
            raise UsageError(
                f"Submissions can read {folder}, so {data} cannot be the data folder. "
                "Choose another with --data."
            )
    return name
