"""`warpgrade install triton`. Finished downloads are kept, so an interrupted install resumes."""

import os
import platform
import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.languages.triton import TRITON
from warpgrade.toolchains.staging import (
    Progress,
    discard,
    download,
    installing,
    remove_other_releases,
    staged,
    try_download,
)
from warpgrade.toolchains.triton import INSTALL_COMMAND, TORCH_VERSION, TRITON_VERSION, Environment
from warpgrade.toolchains.triton.unlinking import unlink_absent_libraries

INDEX_VARIABLE = "WARPGRADE_TORCH_INDEX"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
NO_INDEX = "none"

# PyTorch also asks for Jinja, which Warpgrade has, and for NetworkX, fsspec and setuptools, which
# serve only `torch.compile`, distributed checkpoints and building extensions.
DEPENDENCIES = ("filelock==4.7.0", "mpmath==1.4.1", "sympy==1.14.0", "typing-extensions==4.16.0")
CUDA_RUNTIME = "nvidia-cuda-runtime==13.2.86"
"""PyPI's build of PyTorch registers its kernels with this as it loads."""

_MACHINES = ("x86_64", "aarch64")
_OLDEST_GLIBC = (2, 28)
_RUNTIME_LIBRARY = re.compile(r"nvidia/.*/(libcudart\.so\.\d+)")
_LEFT_OUT = re.compile(
    r"nvidia[/_]|[^/]+\.data/|isympy\.py|(sympy|mpmath)/(.+/)?tests/"
    # Headers, and libraries that only a real card's code loads.
    r"|torch/(include/|bin/protoc|lib/lib(caffe2_nvrtc|torch_cuda_linalg)\.so)"
    # The profiler, AMD's code generator, ptxas and the like, and tools for Triton's developers.
    r"|triton/(profiler/|_C/libproton|backends/nvidia/(lib/cupti|bin/)"
    r"|backends/amd/(lib|include)/|include/|instrumentation/|plugins/|FileCheck)"
)
_TRIAL = """
import os, sys
sys.path.insert(0, sys.argv[1])
sys.setdlopenflags(os.RTLD_LAZY)
import torch, triton
"""


def install(progress: Progress) -> Environment:
    _require_supported_platform()
    environment = Environment.expected()
    if not environment.is_installed or environment.contents.damaged():
        with installing(TRITON, environment.root.parent, room="3 GB"):
            _install_missing(environment, progress)
    return environment


def _require_supported_platform() -> None:
    library, version = platform.libc_ver()
    has_glibc = library == "glibc" and tuple(map(int, version.split(".")[:2])) >= _OLDEST_GLIBC
    if sys.platform != "linux" or platform.machine() not in _MACHINES or not has_glibc:
        raise GraderError(
            "Triton needs Linux on x86-64 or 64-bit Arm, with glibc 2.28 or later: "
            "use WSL 2, or a container."
        )


def _install_missing(environment: Environment, progress: Progress) -> None:
    if environment.contents.damaged():
        progress("Replacing Triton and PyTorch, which have files missing or damaged")
    elif environment.is_installed:  # By another install, which held the lock.
        return
    if not find_spec("elftools"):
        raise GraderError("installing Triton needs the package pyelftools. Install it with pip.")
    discard(environment.root)
    downloads = environment.root.with_name(f"{environment.root.name}.wheels")
    wheels = list(_fetch(downloads, progress))
    with staged(environment.root) as folder:
        draft = Environment(folder)
        progress("Unpacking: up to 1.8 GB")
        for wheel in wheels:
            _unpack(wheel, draft.packages)
        unlink_absent_libraries(draft.packages / "torch/lib")
        progress("Compiling their Python files")
        _compile(draft.packages)
        _require_importable(draft.packages)
        draft.contents.record()
    discard(downloads)
    remove_other_releases(environment.root)


def _fetch(downloads: Path, progress: Progress) -> Iterator[Path]:
    """Each part is a folder of wheels, which is there only once it is whole."""
    downloads.mkdir(exist_ok=True)
    progress("Triton and PyTorch are a download of 0.5 to 0.9 GB, and take up to 1.8 GB of disk")
    if not (torch := downloads / "torch").is_dir():
        with staged(torch) as folder:
            _fetch_torch(folder, progress)
    if not (triton := downloads / "triton").is_dir():
        progress(f"Fetching Triton {TRITON_VERSION}, and what PyTorch imports: 295 MB")
        with staged(triton) as folder:
            download([*DEPENDENCIES, f"triton=={TRITON_VERSION}"], folder)
    for part in (torch, triton):
        yield from sorted(part.glob("*.whl"))


def _fetch_torch(folder: Path, progress: Progress) -> None:
    if (index := os.environ.get(INDEX_VARIABLE) or CPU_INDEX) != NO_INDEX:
        # A mirror's address may hold a password.
        source = CPU_INDEX if index == CPU_INDEX else f"the index that {INDEX_VARIABLE} names"
        progress(f"Fetching PyTorch {TORCH_VERSION}'s CPU build from {source}: about 200 MB")
        if try_download(f"torch=={TORCH_VERSION}+cpu", index, folder):
            return
        progress("That index is out of reach, or lacks it. The larger build works as well.")
    progress(f"Fetching PyTorch {TORCH_VERSION}, without NVIDIA's compilers: 550 MB")
    download([CUDA_RUNTIME, f"torch=={TORCH_VERSION}"], folder)


def _unpack(wheel: Path, packages: Path) -> None:
    try:
        with zipfile.ZipFile(wheel) as archive:
            for member in archive.infolist():
                if runtime := _RUNTIME_LIBRARY.fullmatch(member.filename):
                    member.filename = f"torch/lib/{runtime[1]}"
                if not _LEFT_OUT.match(member.filename):
                    path = Path(archive.extract(member, packages))
                    if member.external_attr >> 16 & 0o100:
                        path.chmod(0o755)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        discard(wheel.parent)
        raise GraderError(
            f"{wheel.name} is damaged: {error}. Run `{INSTALL_COMMAND}` to fetch it again."
        ) from error


def _compile(packages: Path) -> None:
    """A sandbox cannot write bytecode. This kind stays valid when a copy changes files' times."""
    options = ("-qq", "-j0", "--invalidation-mode=unchecked-hash")
    _python("-W", "ignore", "-m", "compileall", *options, packages)  # A few are not meant to.


def _require_importable(packages: Path) -> None:
    trial = _python("-B", "-c", _TRIAL, packages)
    if trial.returncode:
        reason = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise GraderError(
            "Triton and PyTorch were fetched, but do not load on this machine: "
            f"{reason or f'exit status {trial.returncode}'}"
        )


def _python(*arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    # -E, since variables such as PYTHONPYCACHEPREFIX would put the bytecode elsewhere.
    command = [sys.executable, "-E", "-P", *arguments]
    return subprocess.run(command, capture_output=True, check=False)
