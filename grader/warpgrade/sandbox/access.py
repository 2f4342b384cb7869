"""Which of the host's files a job in the local sandbox may see."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from warpgrade import paths
from warpgrade.sandbox.environment import TOOLKIT_VARIABLES
from warpgrade.sandbox.gpu import HostCard, device_groups, device_nodes
from warpgrade.sandbox.installation import library_folders
from warpgrade.sandbox.interface import Job
from warpgrade.sandbox.messages import Access

_SYSTEM_PREFIXES = ("/", "/usr", "/usr/local/cuda")
_PREFIX_PARTS = ("bin", "lib", "lib64", "include", "nvvm", "targets", "conda-meta", "pyvenv.cfg")
_SYSTEM_FILES = (
    "/etc/alternatives/cuda",
    "/etc/ld.so.cache",
    "/usr/local/lib",
    "/nix/store",
    "/proc/self",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/sys/devices/system/cpu",
    "/dev/urandom",
)
_GPU_FILES = (
    "/proc/devices",
    "/proc/modules",
    "/proc/stat",
    "/proc/sys/vm",
    "/sys",
    "/etc/nvidia",
    "/usr/share/nvidia",
)
_GPU_DEVICES = ("/dev/zero", "/proc/self")  # The driver names its threads in /proc.


def access_for(job: Job, card: HostCard | None) -> Access:
    """Decide which of the host's files the job may see."""
    readable = [*_installed_software(), *loader_folders(card), *_SYSTEM_FILES]
    devices = ["/dev/null"]
    if job.kernel_cache:
        readable.append(str(paths.cache_folder("virtual").resolve()))
    if card:
        readable += [*_GPU_FILES, *card.driver_folders]
        readable += map(str, Path("/proc/driver").glob("nvidia*"))
        devices += [*_GPU_DEVICES, *map(str, device_nodes())]
    return Access(
        readable=tuple(path for path in dict.fromkeys(readable) if os.access(path, os.F_OK)),
        listable=(str(paths.PACKAGE.parent),),
        devices=tuple(devices),
        hidden=hidden_paths(job),
        groups=device_groups() if card else (),
    )


def hidden_paths(job: Job) -> tuple[str, ...]:
    """List the job's secrets, and each copy of the course that may lie among readable files."""
    hidden = [*job.secrets, paths.PACKAGE / "bundled"]
    hidden += [Path(library, "warpgrade/bundled") for library in library_folders()]
    for prefix in dict.fromkeys(("/usr", "/usr/local", sys.base_prefix)):
        hidden += Path(prefix, "lib").glob("python3*/*-packages/warpgrade/bundled")
    if not (paths.PACKAGE / "bundled").is_dir():
        checkout = paths.bundled("exercises").parent
        hidden += [checkout / name for name in ("exercises", "solutions", "tests", ".git", "dist")]
    real = (os.path.realpath(path) for path in hidden)
    return tuple(path for path in dict.fromkeys(real) if os.access(path, os.F_OK))


def _installed_software() -> Iterator[str]:
    toolkits = [os.environ.get(name, "") for name in TOOLKIT_VARIABLES]
    for prefix in map(Path, (*_SYSTEM_PREFIXES, sys.prefix, sys.base_prefix, *toolkits)):
        if prefix.is_absolute():
            yield from (str(prefix / part) for part in _PREFIX_PARTS)
    yield from (str(Path(os.__file__).parent), *library_folders())
    yield str(paths.PACKAGE)


def toolkit_variables(card: HostCard | None) -> dict[str, str]:
    """The only host variables that a local job inherits: library folders and the chosen card."""
    found = {name: os.environ[name] for name in TOOLKIT_VARIABLES if os.environ.get(name)}
    if folders := loader_folders(card):
        found["LD_LIBRARY_PATH"] = os.pathsep.join(folders)
    if card:
        found["CUDA_VISIBLE_DEVICES"] = card.name
        found["CUDA_DEVICE_ORDER"] = os.environ.get("CUDA_DEVICE_ORDER", "FASTEST_FIRST")
    return found


def loader_folders(card: HostCard | None) -> list[str]:
    """The entries of LD_LIBRARY_PATH that a job may read.

    Only folders named like library folders are kept, since any other could be someone's home. A job
    with a card also keeps the folders that hold the driver, whatever their names.
    """

    def is_kept(entry: Path) -> bool:
        if card and os.access(entry / "libcuda.so.1", os.F_OK):
            return True
        return entry.is_absolute() and bool({"lib", "lib64", "compat"} & set(entry.parts[-2:]))

    entries = map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
    return [str(entry.absolute()) for entry in entries if is_kept(entry)]
