"""Starts each job in a locked-down container, and removes the container whatever happens."""

import compileall
import contextlib
import os
import select
import shutil
import socket
import tempfile
import time
from pathlib import Path

import docker
from docker.errors import APIError, DockerException
from docker.utils.socket import frames_iter

from warpgrade import paths
from warpgrade.protocol import ChannelClosed
from warpgrade.sandbox.docker.client import connect, docker_errors
from warpgrade.sandbox.docker.settings import OWNER_LABEL, container_settings, plan_for
from warpgrade.sandbox.gpu import card_may_be_present
from warpgrade.sandbox.interface import Ending, Job, Process, SandboxError
from warpgrade.sandbox.plan import Broken
from warpgrade.sandbox.watched import WatchedProcess, send_plan

STARTING_SECONDS = 120
_MEETING_PREFIX = "warpgrade-docker-"


class DockerSandbox:
    name = "docker"

    def __init__(self, image_id: str) -> None:
        self._image_id = image_id
        # The code is mounted read-only, so a container cannot write its bytecode.
        for folder in ("runner", "device", "sandbox", "protocol"):
            if os.access(paths.PACKAGE / folder, os.W_OK):
                compileall.compile_dir(paths.PACKAGE / folder, quiet=2)
        with connect() as client, docker_errors("list Docker's containers"):
            _sweep(client)

    def start(self, job: Job) -> Process:
        container = _Container(connect())
        try:
            with docker_errors("start a container", _gpu_remedy() if job.gpu else ""):
                control = self._meet_supervisor(container, job)
                send_plan(control, job, plan_for(job))
        except BaseException as error:
            container.remove()
            if isinstance(error, ChannelClosed):
                raise SandboxError("The container ended as soon as it had started.") from error
            raise
        return _ContainerProcess(control, container)

    def _meet_supervisor(self, container: "_Container", job: Job) -> socket.socket:
        client = container.client
        with (
            tempfile.TemporaryDirectory(prefix=_MEETING_PREFIX) as private,
            socket.socket(socket.AF_UNIX) as listener,
        ):
            address = Path(private, "control")
            _listen(listener, address)
            settings = container_settings(client, job, address)
            client.create_container(self._image_id, name=container.name, **settings)
            with contextlib.closing(client.attach_socket(container.name)) as output:
                client.start(container.name)
                ready = select.select([listener, output], [], [], STARTING_SECONDS)[0]
                if listener in ready:
                    return listener.accept()[0]
                raise OSError(_stderr_tail(output) if ready else "its supervisor never answered")


class _Container:
    """A container, named before it is created so that it is removed even after an interrupt."""

    def __init__(self, client: docker.APIClient) -> None:
        self.client = client
        self.name = f"warpgrade-{os.urandom(8).hex()}"
        self._born = time.time()

    def ran_out_of_memory(self) -> bool:
        wanted = {"container": self.name, "event": "oom"}
        with contextlib.suppress(DockerException, OSError):
            until = int(time.time()) + 2  # The daemon may log the event a little late.
            return any(self.client.events(int(self._born), until, wanted))
        return False

    def remove(self) -> None:
        # If the daemon has gone, it removes the container itself when it is back.
        with self.client, contextlib.suppress(DockerException, OSError):
            try:
                self.client.remove_container(self.name, v=True, force=True)
            except APIError as error:
                if error.status_code == 409:  # The daemon is removing it already.
                    self.client.wait(self.name, STARTING_SECONDS, condition="removed")


class _ContainerProcess(WatchedProcess):
    def __init__(self, control: socket.socket, container: _Container) -> None:
        super().__init__(control)
        self._container = container

    def _explain_silence(self) -> Ending | Broken:
        if self._container.ran_out_of_memory():
            return Ending("memory")
        return Broken("The container was ended from outside, or Docker has stopped.")

    def _clear_up(self) -> None:
        self._container.remove()


def _gpu_remedy() -> str:
    if card_may_be_present():
        return "A container gets a GPU only with the NVIDIA Container Toolkit installed."
    return "No NVIDIA card was found here. With no card, use --device virtual."


def _listen(listener: socket.socket, address: Path) -> None:
    # Bind through the folder's descriptor, since a socket's path is limited to 107 bytes.
    folder = os.open(address.parent, os.O_PATH)
    try:
        listener.bind(f"/proc/self/fd/{folder}/{address.name}")
    finally:
        os.close(folder)
    address.chmod(0o666)
    listener.listen(1)


def _stderr_tail(output: socket.SocketIO) -> str:
    frames = frames_iter(output, tty=False)
    said = b"".join(data for _, data in frames).decode(errors="replace").strip()
    return said[-2000:] or "it ended at once"


def _sweep(client: docker.APIClient) -> None:
    """Remove the containers and folders of judges that were killed while starting a job."""
    long_ago = time.time() - 2 * STARTING_SECONDS
    for found in client.containers(all=True, filters={"label": OWNER_LABEL, "status": "created"}):
        if found["Created"] < long_ago:
            with contextlib.suppress(APIError):
                client.remove_container(found["Id"], v=True)
    for folder in Path(tempfile.gettempdir()).glob(f"{_MEETING_PREFIX}*"):
        with contextlib.suppress(OSError):
            if (status := folder.lstat()).st_uid == os.getuid() and status.st_mtime < long_ago:
                shutil.rmtree(folder)
