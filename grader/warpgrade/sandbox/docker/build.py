"""Builds the sandbox's image, for `warpgrade image build`."""

import contextlib
import itertools
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from typing import IO

import docker
from docker.errors import APIError

from warpgrade import paths
from warpgrade.sandbox.docker import contents, image
from warpgrade.sandbox.docker.containers import connect, docker_errors
from warpgrade.sandbox.docker.contents import PYTHON_VERSION
from warpgrade.sandbox.environment import child_environment
from warpgrade.sandbox.interface import SandboxError

DEFAULT_BASE = f"python:{PYTHON_VERSION}-slim"
BUILD_SECONDS = 3600


def build_image(base: str | None, progress: Callable[[str], None]) -> str:
    """Build the image on `base` and return its name. `progress` is called with each step."""
    base = base or DEFAULT_BASE
    with connect(BUILD_SECONDS) as client, docker_errors("build the image"):
        _fetch(client, base, progress)
        python = _find_python(client, base)
        copies = [contents.library_files()]
        if python is None:
            progress(f"{base} has no Python {PYTHON_VERSION}: copying this one")
            copies.append(contents.interpreter_files())
        progress("Copying the installed packages")
        with tempfile.TemporaryFile() as context:
            _pack(context, itertools.chain(*copies))
            progress("Building, which takes a minute or two")
            _build(client, context, base, python or f"{image.TOP}/python/bin/python")
    progress("Compiling the virtual GPU")
    _warm_virtual_gpu()
    return image.image_name()


def _fetch(client: docker.APIClient, base: str, progress: Callable[[str], None]) -> None:
    with contextlib.suppress(APIError):
        client.inspect_image(base)
        return
    progress(f"Pulling {base}")
    remedy = "Name a Linux image with glibc that Docker has already, with --base IMAGE."
    with docker_errors(f"get the base image {base}", remedy):
        client.pull(base)


def _find_python(client: docker.APIClient, base: str) -> str | None:
    """The path of the base image's Python, if it is complete and has the version of this one."""
    script = "import ctypes, hashlib, json, ssl, sys; print(sys.executable)"
    container = client.create_container(
        base,
        entrypoint=[f"python{PYTHON_VERSION}", "-c", script],
        host_config=client.create_host_config(network_mode="none"),
    )
    try:
        client.start(container)
        if client.wait(container)["StatusCode"]:
            return None
        return str(client.logs(container, stderr=False).decode().strip())
    except APIError:
        return None
    finally:
        client.remove_container(container, v=True, force=True)


def _pack(context: IO[bytes], copies: contents.Copies) -> None:
    def for_everyone(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = "root"
        member.mode = 0o755 if member.mode & 0o100 else 0o644
        member.mtime = int(member.mtime)
        return member

    with tarfile.open(fileobj=context, mode="w", dereference=True) as archive:
        archive.add(paths.bundled("templates") / "Dockerfile", "Dockerfile")
        for source, name in copies:
            archive.add(source, f"files/{name}", filter=for_everyone)
    context.seek(0)


def _build(client: docker.APIClient, context: IO[bytes], base: str, python: str) -> None:
    steps = client.build(
        fileobj=context,
        custom_context=True,
        tag=image.image_name(),
        buildargs={"BASE": base, "PYTHON": python},
        labels={image.VERSIONS_LABEL: image.installed_versions()},
        network_mode="none",
        rm=True,
        forcerm=True,
        decode=True,
        timeout=BUILD_SECONDS,
    )
    log = ""
    for step in steps:
        log += re.sub(r"\x1b\[\d+m", "", step.get("stream", ""))
        if "error" in step:
            raise SandboxError(
                f"The image does not build on {base}. It needs a shell, libstdc++ and a glibc "
                f"as new as the installed packages' own.\n{log[-1500:] or step['error']}"
            )


def _warm_virtual_gpu() -> None:
    """Compile on the host: containers read its cache, which is specific to this processor."""
    command = [sys.executable, "-P", "-m", "warpgrade.device.virtual.warm"]
    warming = subprocess.run(
        command, capture_output=True, text=True, check=False, env=child_environment()
    )
    if warming.returncode:
        raise SandboxError(f"The image is built, but the virtual GPU is not:\n{warming.stderr}")
