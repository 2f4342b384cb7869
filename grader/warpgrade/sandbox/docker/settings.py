"""How a job's container is set up."""

import os
import stat
from pathlib import Path
from typing import Any

import docker
from docker.types import DeviceRequest, LogConfig, Mount

from warpgrade import paths
from warpgrade.sandbox.docker import image
from warpgrade.sandbox.environment import job_environment
from warpgrade.sandbox.gpu import device_groups, start_driver
from warpgrade.sandbox.interface import Job
from warpgrade.sandbox.plan import MAX_SCRATCH_FILES, SPARE_TASKS, SUPERVISOR_COMMAND, Plan

OWNER_LABEL = "org.warpgrade.judge"
"""Holds the pid of the judge that started the container."""

SCRATCH = "/scratch"
CONTROL = f"{image.TOP}/control"
NOBODY = "65534:65534"
SUPERVISOR_BYTES = 64 * 2**20
CORES = 2


def plan_for(job: Job) -> Plan:
    return Plan("docker", job.module, tuple(job.sockets), job.limits, SCRATCH, job.gpu)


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
        pids_limit=limits.processes + SPARE_TASKS,
        nano_cpus=min(CORES, os.cpu_count() or 1) * 10**9,
        tmpfs={SCRATCH: scratch},
        mounts=_mounts(job, control),
        device_requests=[DeviceRequest(device_ids=[card], capabilities=[["gpu"]])] if card else [],
        group_add=list(device_groups()) if card else [],
        log_config=LogConfig(type="none"),
    )
    environment = job_environment(SCRATCH, Path(image.CACHE)) | {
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
    return [
        Mount(target, str(source.resolve()), type="bind", read_only=True)
        for target, source in sources.items()
    ]


def _user() -> str:
    """The container's user: nobody, unless only their owner can read the mounted files."""
    if os.getuid() == 0 or (paths.PACKAGE / "sandbox").stat().st_mode & stat.S_IROTH:
        return NOBODY
    return f"{os.getuid()}:{os.getgid()}"
