"""Checks what a grading needs (sandboxes, Docker and folders), and then runs a real one."""

import importlib.util
import json
import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from warpgrade import paths
from warpgrade.cache import prepare_folder
from warpgrade.device.cuda.faults import is_mostly_taken
from warpgrade.doctor.checks import Check, pip
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import bundled_exercise
from warpgrade.judge.grading import grade
from warpgrade.judge.session.processes import Setup, describe_card
from warpgrade.languages.schema import Language
from warpgrade.practice.progress import ProgressFile
from warpgrade.protocol.control import DeviceChoice, Open
from warpgrade.sandbox import SandboxError, choose
from warpgrade.sandbox.confine import landlock
from warpgrade.sandbox.docker import image

EXERCISE = "vector-add"
_INSTALL_DOCKER = "sudo apt install docker.io  # or your system's own package"
_GPU_RUNTIME = (
    "sudo apt install nvidia-container-toolkit && sudo systemctl restart docker"
    "  # from NVIDIA's repository"
)


def check_sandboxes(has_card: bool) -> Iterator[Check]:
    daemon = _check_daemon()
    docker = _check_image() if daemon.state == "ok" else None
    local = _check_local(needed=not (docker and docker.state == "ok"))
    runtime = _check_gpu_runtime(has_card)
    yield local
    yield daemon
    if docker:
        yield runtime
        yield docker
    if has_card and local.state == "ok":
        yield _check_card_inside("local")
    if has_card and docker and docker.state == runtime.state == "ok":
        yield _check_card_inside("docker")


def _check_card_inside(sandbox: str) -> Check:
    """Open the card inside a sandbox, where the driver may lack a file, node or system call."""
    name = f"GPU in sandbox {sandbox}"
    try:
        card = describe_card(choose(sandbox), Setup(Open("cuda"), ()))
    except (GraderError, SandboxError) as error:
        remedy = f"warpgrade calibrate --sandbox {'docker' if sandbox == 'local' else 'local'}"
        return Check(name, "problem", str(error), f"{remedy}  # tries the other sandbox")
    free = f"{card.free_bytes / 2**30:.1f} of {card.total_bytes / 2**30:.1f} GiB free"
    if is_mostly_taken(card.free_bytes, card.total_bytes):
        detail = f"{card.name} has only {free}. A grading that runs short gets no score."
        return Check(name, "note", detail, "nvidia-smi  # lists the programs that hold the rest")
    return Check(name, "ok", f"{card.name} runs a kernel there, and has {free}")


def _check_local(needed: bool) -> Check:
    try:
        choose("local")
    except SandboxError as error:
        remedy = "warpgrade image build" if needed else ""
        return Check("Sandbox local", "problem" if needed else "note", str(error), remedy)
    version = landlock.version()
    means = f"Landlock {version}" if version else "no Landlock, but the other means are enough"
    return Check("Sandbox local", "ok", f"seccomp and {means}")


def _check_daemon() -> Check:
    try:
        status, answer = image.ask_daemon("/version")
        if status != 200:
            raise SandboxError(f"The Docker daemon answers with status {status}.")
        return Check("Docker", "ok", f"{json.loads(answer)['Version']} at {image.daemon_socket()}")
    except (SandboxError, ValueError, KeyError, TypeError) as error:
        if not shutil.which("docker") and not os.environ.get("DOCKER_HOST"):
            detail = "Not installed. Only `--sandbox docker` needs it."
            return Check("Docker", "note", detail, _INSTALL_DOCKER)
        return Check("Docker", "note", str(error), _daemon_remedy())


def _daemon_remedy() -> str:
    if os.environ.get("DOCKER_HOST"):
        return "unset DOCKER_HOST"
    usual = Path("/var/run/docker.sock")
    if os.access(usual, os.F_OK) and not os.access(usual, os.W_OK):
        return 'sudo usermod -aG docker "$USER"  # then log in again'
    return "sudo systemctl start docker"


def _check_gpu_runtime(has_card: bool) -> Check:
    name = "Docker's GPU runtime"
    if shutil.which("nvidia-container-runtime-hook"):
        return Check(name, "ok", "The NVIDIA Container Toolkit is installed.")
    if not has_card:
        return Check(name, "note", "Not installed, and not needed without a card.")
    detail = "With no NVIDIA Container Toolkit, containers get no card, so `auto` takes `local`."
    return Check(name, "note", detail, _GPU_RUNTIME)


def _check_image() -> Check:
    name = "Sandbox docker"
    if not importlib.util.find_spec("docker"):
        return Check(name, "note", "Docker's Python SDK is missing.", pip("install", "docker"))
    try:
        choose("docker")
    except SandboxError as error:
        return Check(name, "note", str(error).partition(" Run `")[0], "warpgrade image build")
    return Check(name, "ok", f'The image "{image.image_name()}" is up to date.')


def check_folders() -> Iterator[Check]:
    prepare_folder(cache := paths.cache_folder(""))
    yield _check_folder("Cache", cache, "WARPGRADE_CACHE", "every grading starts slowly")
    yield _check_progress()


def _check_progress() -> Check:
    try:
        folder = paths.data_folder()
    except paths.NoHome:
        detail = "This user has no home folder, so progress is not kept."
        return Check("Progress", "note", detail, _choose_folder("WARPGRADE_DATA"))
    data = _check_folder("Progress", folder, "WARPGRADE_DATA", "progress is not kept")
    warnings: list[str] = []
    ProgressFile(warnings.append).read()
    return Check(data.name, "note", warnings[0]) if warnings and data.state == "ok" else data


def _check_folder(name: str, folder: Path, variable: str, consequence: str) -> Check:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return Check(name, "ok", str(folder))
    except OSError as error:
        detail = f"{folder} cannot be written ({error.strerror}), so {consequence}."
        return Check(name, "note", detail, _choose_folder(variable))


def _choose_folder(variable: str) -> str:
    return f'export {variable}="$PWD/.warpgrade"'


def check_grading(language: Language, device: DeviceChoice, *, compiles: bool) -> Check:
    name = f"Grading with {language.title}"
    if not compiles:
        return Check(name, "note", f"Not tried, since {language.title} cannot compile.")
    file = bundled_exercise(EXERCISE).solutions / language.sample_solution
    again = f"warpgrade grade {EXERCISE} {shlex.quote(str(file))} --device {device}"
    again += "  # says more, but mend any problem above first"
    start = time.monotonic()
    try:
        result = grade(EXERCISE, file, device=device)
    except UsageError as error:
        return Check(name, "problem", str(error), again)
    if not result.correct:
        reasons = (*(each.message for each in result.findings), *(t.message for t in result.tests))
        reason = result.error or next(filter(None, reasons), "")
        return Check(name, "problem", f"A right answer to {EXERCISE} fails: {reason}", again)
    where = f"on {result.device.name} in the sandbox {result.sandbox}"
    return Check(name, "ok", f"{EXERCISE} passes {where}, in {time.monotonic() - start:.1f} s")
