"""The image: its name, its layout, and whether the daemon has one that suits this installation.

It holds the packages that Warpgrade depends on and nothing of Warpgrade's. The code is mounted at
each start, without the course, so the image neither leaks a solution nor goes stale with an edit.
"""

import json
import os
import socket
import sys
from pathlib import Path

from warpgrade.languages import PACKAGE_FOLDERS
from warpgrade.sandbox.environment import library_folders
from warpgrade.sandbox.interface import SandboxError

DEFAULT_NAME = "warpgrade"
VERSIONS_LABEL = "org.warpgrade.versions"
LAYOUT_VERSION = 1

TOP = "/opt/warpgrade"
PYTHON = f"{TOP}/bin/python"
CODE = f"{TOP}/code"
CACHE = f"{TOP}/cache"

_PINNED = ("numpy", "ml_dtypes", *PACKAGE_FOLDERS, "cuda_", "nvidia_")
_ANSWER_SECONDS = 10.0


def image_name() -> str:
    return os.environ.get("WARPGRADE_IMAGE") or DEFAULT_NAME


def installed_versions() -> str:
    """The versions that the image and the host must share, so that scores are the same in both."""
    packages = {
        record.stem.lower()
        for folder in library_folders()
        for record in Path(folder).glob("*.dist-info")
        if record.name.lower().startswith(_PINNED)
    }
    return " ".join([f"layout-{LAYOUT_VERSION}", sys.implementation.cache_tag, *sorted(packages)])


def daemon_socket() -> str:
    """Find the daemon's socket. It must be local, since jobs are handed file descriptors."""
    if host := os.environ.get("DOCKER_HOST"):
        if not host.startswith("unix://"):
            raise SandboxError(f"DOCKER_HOST is {host}, but the daemon must be on this machine.")
        places = [host.removeprefix("unix://")]
    else:
        places = ["/var/run/docker.sock", f"/run/user/{os.getuid()}/docker.sock"]
    for place in places:
        if os.access(place, os.W_OK):
            return place
    raise SandboxError(
        f"There is no Docker daemon that this user may use at {places[0]}. "
        "Start Docker and join its group, or use `--sandbox local`."
    )


def find_image() -> str:
    """The image's id, if it matches this installation. Avoids the SDK, which is slow to import."""
    name, rebuild = image_name(), "Run `warpgrade image build`, or use `--sandbox local`."
    status, description = ask_daemon(f"/images/{name}/json")
    if status == 404:
        raise SandboxError(f'Docker has no image "{name}". {rebuild}')
    if status != 200:
        raise SandboxError(f'Docker cannot look up the image "{name}": {description.strip()}')
    image = json.loads(description)
    if (image["Config"].get("Labels") or {}).get(VERSIONS_LABEL) != installed_versions():
        raise SandboxError(
            f'The image "{name}" was built for other versions of Python or its packages. {rebuild}'
        )
    return str(image["Id"])


def ask_daemon(path: str) -> tuple[int, str]:
    address = daemon_socket()
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.settimeout(_ANSWER_SECONDS)
            link.connect(address)
            link.sendall(f"GET {''.join(path.split())} HTTP/1.0\r\nHost: docker\r\n\r\n".encode())
            with link.makefile("rb") as stream:
                head, _, body = stream.read().decode(errors="replace").partition("\r\n\r\n")
        return int(head.split()[1]), body
    except (OSError, ValueError, IndexError) as error:
        raise SandboxError(
            f"The Docker daemon at {address} does not answer ({error}). "
            "Start it, or use `--sandbox local`."
        ) from error
