"""The Docker SDK, with its failures told as the sandbox's."""

import contextlib
from collections.abc import Iterator

import docker
from docker.errors import DockerException

from warpgrade.sandbox.docker.image import daemon_socket
from warpgrade.sandbox.interface import SandboxError


def connect(timeout_seconds: int = 60) -> docker.APIClient:
    with docker_errors("reach Docker"):
        return docker.APIClient(f"unix://{daemon_socket()}", timeout=timeout_seconds)


@contextlib.contextmanager
def docker_errors(action: str, remedy: str = "") -> Iterator[None]:
    """Turn the SDK's errors into `SandboxError`."""
    try:
        yield
    except (DockerException, OSError) as error:
        reason = getattr(error, "explanation", None) or error
        raise SandboxError(f"Could not {action}: {reason}\n{remedy}".strip()) from error
