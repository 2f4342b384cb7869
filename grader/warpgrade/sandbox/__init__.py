"""The sandboxes that run untrusted code: `docker`, `local` and `none`.

To start a job, the judge starts a trusted `supervisor` process and sends it a configuration
(`messages`). The supervisor forks the job, confines it (`confine`), enforces its limits and reports
how it ended.
"""

import contextlib
import sys

from warpgrade.sandbox.interface import Ending, Job, Limits, Process, Sandbox, SandboxError

__all__ = ["Ending", "Job", "Limits", "Process", "Sandbox", "SandboxError", "choose"]


def choose(name: str) -> Sandbox:
    """Return the sandbox called `name`, or raise `SandboxError` if it cannot work here.

    `auto` picks `docker` if the image is built and containers can use the host's card (if it has
    one). Otherwise it picks `local`.
    """
    if sys.platform != "linux":
        raise SandboxError("Warpgrade runs on Linux only: use WSL 2, or a Linux container.")
    if name not in _BY_NAME:
        raise SandboxError(f'There is no sandbox "{name}": choose auto, docker, local or none.')
    return _BY_NAME[name]()


def _auto() -> Sandbox:
    import shutil

    from warpgrade.sandbox.gpu import card_may_be_present

    if not card_may_be_present() or shutil.which("nvidia-container-runtime-hook"):
        with contextlib.suppress(SandboxError):
            return _docker()
    return _local()


def _docker() -> Sandbox:
    from warpgrade.sandbox.docker.image import find_image

    image_id = find_image()
    try:
        from warpgrade.sandbox.docker.containers import DockerSandbox
    except ModuleNotFoundError as error:
        raise SandboxError(f"The Docker sandbox needs `pip install docker` ({error}).") from error
    return DockerSandbox(image_id)


def _local() -> Sandbox:
    from warpgrade.sandbox.local import LocalSandbox

    sandbox = LocalSandbox()
    sandbox.check()
    return sandbox


def _none() -> Sandbox:
    from warpgrade.sandbox.local import NoSandbox

    return NoSandbox()


_BY_NAME = {"auto": _auto, "docker": _docker, "local": _local, "none": _none}
