"""Starts each job in a locked-down container, and removes the container whatever happens."""

import compileall
import contextlib
import os
import select
import shutil
import socket
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, DockerException
from docker.types import DeviceRequest, LogConfig, Mount
from docker.utils.socket import frames_iter

from warpgrade import paths
from warpgrade.protocol import ChannelClosed
from warpgrade.sandbox.docker import image
from warpgrade.sandbox.environment import job_environment
from warpgrade.sandbox.gpu import card_may_be_present, device_groups, start_driver
from warpgrade.sandbox.interface import Ending, Job, Process, SandboxError
from warpgrade.sandbox.messages import (
    EXTRA_TASKS,
    MAX_SCRATCH_FILES,
    SUPERVISOR_COMMAND,
    SupervisorConfig,
    SupervisorFailure,
)
from warpgrade.sandbox.supervised import SupervisedProcess, send_config
from warpgrade.toolchains.optional import INSTALLABLE

OWNER_LABEL = "org.warpgrade.judge"
"""Holds the pid of the judge that started the container."""

SCRATCH = "/scratch"
CONTROL = f"{image.TOP}/control"
TOOLCHAINS = f"{image.TOP}/toolchains"
NOBODY = "65534:65534"
SUPERVISOR_BYTES = 64 * 2**20
CORES = 2
JOB_FOLDERS = (
    "runner",
    "device",
    "sandbox",
    "model",
    "languages",
    "protocol",
    "toolchains",
    "exercise",
)
"""The folders of the package that jobs import, besides its top-level modules."""
START_SECONDS = 120
_CONTROL_FOLDER_PREFIX = "warpgrade-docker-"


class DockerSandbox:
    name = "docker"

    def __init__(self, image_id: str) -> None:
        self._image_id = image_id
        compile_job_code()
        with connect() as client, docker_errors("list Docker's containers"):
            _remove_abandoned(client)

    def start(self, job: Job) -> Process:
        sockets = tuple(job.sockets)
        config = SupervisorConfig("docker", job.module, sockets, job.limits, SCRATCH, job.gpu)
        container = _Container(connect())
        try:
            with docker_errors("start a container", _gpu_remedy() if job.gpu else ""):
                control = self._connect_to_supervisor(container, job)
                send_config(control, job, config)
        except BaseException as error:
            container.remove()
            if isinstance(error, ChannelClosed):
                raise SandboxError("The container ended as soon as it had started.") from error
            raise
        return _ContainerProcess(control, container)

    def _connect_to_supervisor(self, container: "_Container", job: Job) -> socket.socket:
        client = container.client
        with (
            tempfile.TemporaryDirectory(prefix=_CONTROL_FOLDER_PREFIX) as private,
            socket.socket(socket.AF_UNIX) as listener,
        ):
            address = Path(private, "control")
            _listen(listener, address)
            settings = container_settings(client, job, address)
            client.create_container(self._image_id, name=container.name, **settings)
            with contextlib.closing(client.attach_socket(container.name)) as output:
                client.start(container.name)
                ready = select.select([listener, output], [], [], START_SECONDS)[0]
                if listener in ready:
                    return listener.accept()[0]
                raise OSError(_stderr_tail(output) if ready else "its supervisor never answered")


class _Container:
    """A container, named before it is created so that it is removed even after an interrupt."""

    def __init__(self, client: docker.APIClient) -> None:
        self.client = client
        self.name = f"warpgrade-{os.urandom(8).hex()}"
        self._created_at = time.time()

    def ran_out_of_memory(self) -> bool:
        wanted = {"container": self.name, "event": "oom"}
        with contextlib.suppress(DockerException, OSError):
            until = int(time.time()) + 2  # The daemon may log the event a little late.
            return any(self.client.events(int(self._created_at), until, wanted))
        return False

    def remove(self) -> None:
        # If the daemon has gone, it removes the container itself when it is back.
        with self.client, contextlib.suppress(DockerException, OSError):
            try:
                self.client.remove_container(self.name, v=True, force=True)
            except APIError as error:
                if error.status_code == 409:  # The daemon is removing it already.
                    self.client.wait(self.name, START_SECONDS, condition="removed")


class _ContainerProcess(SupervisedProcess):
    def __init__(self, control: socket.socket, container: _Container) -> None:
        super().__init__(control)
        self._container = container

    def _explain_missing_report(self) -> Ending | SupervisorFailure:
        if self._container.ran_out_of_memory():
            return Ending("memory")
        return SupervisorFailure("The container was ended from outside, or Docker has stopped.")

    def _clean_up(self) -> None:
        self._container.remove()


def compile_job_code() -> None:
    """Write bytecode for the modules that jobs import. A container mounts them read-only."""
    if os.access(paths.PACKAGE, os.W_OK):
        compileall.compile_dir(paths.PACKAGE, maxlevels=0, quiet=2)
    for folder in JOB_FOLDERS:
        if os.access(paths.PACKAGE / folder, os.W_OK):
            compileall.compile_dir(paths.PACKAGE / folder, quiet=2)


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
    stderr = b"".join(data for _, data in frames).decode(errors="replace").strip()
    return stderr[-2000:] or "it ended at once"


def _remove_abandoned(client: docker.APIClient) -> None:
    """Remove the containers and folders of judges that were killed while starting a job."""
    long_ago = time.time() - 2 * START_SECONDS
    for found in client.containers(all=True, filters={"label": OWNER_LABEL, "status": "created"}):
        if found["Created"] < long_ago:
            with contextlib.suppress(APIError):
                client.remove_container(found["Id"], v=True)
    for folder in Path(tempfile.gettempdir()).glob(f"{_CONTROL_FOLDER_PREFIX}*"):
        with contextlib.suppress(OSError):
            if (status := folder.lstat()).st_uid == os.getuid() and status.st_mtime < long_ago:
                shutil.rmtree(folder)


def container_settings(client: docker.APIClient, job: Job, control: Path) -> dict[str, Any]:
    """The arguments of `create_container`.

    The supervisor is process 1, so it reaps orphans, and the kernel ends the rest when it exits.
    """
    limits = job.limits
    # The supervisor enforces the exact limits. Docker's are a backstop for a job that evades it.
    memory = limits.memory_bytes + limits.scratch_bytes + SUPERVISOR_BYTES
    scratch = f"rw,exec,mode=1777,size={limits.scratch_bytes},nr_inodes={2 * MAX_SCRATCH_FILES}"
    # Name the card by UUID: Docker numbers cards by slot, while CUDA puts the fastest first.
    card = start_driver().name if job.gpu else ""
    host = client.create_host_config(
        auto_remove=True,
        network_mode="none",
        ipc_mode="none",
        read_only=True,
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        mem_limit=memory,
        memswap_limit=memory,
        pids_limit=limits.processes + EXTRA_TASKS,
        nano_cpus=min(CORES, os.cpu_count() or 1) * 10**9,
        tmpfs={SCRATCH: scratch},
        mounts=_mounts(job, control),
        device_requests=[DeviceRequest(device_ids=[card], capabilities=[["gpu"]])] if card else [],
        group_add=list(device_groups()) if card else [],
        log_config=LogConfig(type="none"),
    )
    environment = job_environment(SCRATCH, Path(image.CACHE), Path(TOOLCHAINS)) | {
        "PYTHONPATH": image.CODE,
        "NVIDIA_VISIBLE_DEVICES": card or "void",
    }
    if card and not card.isdigit():
        environment["CUDA_VISIBLE_DEVICES"] = card  # WSL 2 gives a container every card.
    return {
        "entrypoint": [image.PYTHON, *SUPERVISOR_COMMAND, CONTROL],
        "environment": environment,
        "user": _user(),
        "hostname": "sandbox",
        "labels": {OWNER_LABEL: str(os.getpid())},
        "host_config": host,
        "use_config_proxy": False,  # Keeps the host's proxy settings and passwords out.
    }


def _mounts(job: Job, control: Path) -> list[Mount]:
    sources = {CONTROL: control}
    for entry in paths.PACKAGE.iterdir():
        if entry.name != "bundled":
            sources[f"{image.CODE}/warpgrade/{entry.name}"] = entry
    if job.kernel_cache and (cache := paths.cache_folder("virtual")).is_dir():
        sources[f"{image.CACHE}/virtual"] = cache
    # Triton's compiled modules suit the image, since `find_image` demands this version of Python.
    for toolchain in INSTALLABLE.values():
        if toolchain.is_installed:
            sources[f"{TOOLCHAINS}/{toolchain.root.name}"] = toolchain.root
    return [
        Mount(target, str(source.resolve()), type="bind", read_only=True)
        for target, source in sources.items()
    ]


def _user() -> str:
    """The container's user: nobody, unless only their owner can read the mounted files."""
    if os.getuid() == 0 or (paths.PACKAGE / "sandbox").stat().st_mode & stat.S_IROTH:
        return NOBODY
    return f"{os.getuid()}:{os.getgid()}"


def connect(timeout_seconds: int = 60) -> docker.APIClient:
    with docker_errors("reach Docker"):
        return docker.APIClient(f"unix://{image.daemon_socket()}", timeout=timeout_seconds)


@contextlib.contextmanager
def docker_errors(action: str, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        reason = getattr(error, "explanation", None) or error
        raise SandboxError(f"Could not {action}: {reason}\n{remedy}".strip()) from error
