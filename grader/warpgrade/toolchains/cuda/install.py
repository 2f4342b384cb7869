"""`warpgrade install cuda`. Each stage appears by one rename, so an interrupted install resumes."""

import contextlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.files import lock
from warpgrade.toolchains.cuda import (
    GLIBC_MINOR,
    LIBRARIES,
    LOADERS,
    MENDED_HEADERS,
    PACKAGES,
    PRELUDES,
    SOURCES,
    VIEW,
    Side,
    Toolchain,
    integrity,
)

Progress = Callable[[str], None]

# The parts of the wheels that are kept, and the folder that each goes to.
_KEPT = {
    r"ziglang/(?!lib/(?:docs|include)/)(?!lib/libc/include/(?!generic-glibc|\w+-linux-(?:gnu|any)/))"
    r"(?!lib/libc/(?:darwin|mingw|wasi|\w+bsd)/)(.+)": "zig",
    r"clang_tidy/data/lib/clang/\d+/include/(.+)": "clang",
    r"nvidia/\w+/(include/.+)": "nvidia",
    r"nvidia/cuda_nvcc/nvvm/libdevice/(.+)": "nvidia",
}
_CALL = re.compile(r"\b(?:cudaError_t|CUresult|char ?\*)\s*(cu\w+)\s*\(")
_SIDES: tuple[Side, ...] = ("device", "host")


def install(progress: Progress) -> Toolchain:
    if sys.platform != "linux" or platform.machine() not in LOADERS:
        raise GraderError(
            "CUDA C++ needs Linux on x86-64 or 64-bit Arm: use WSL 2, or a container."
        )
    toolchain = Toolchain.expected()
    try:
        is_finished = toolchain.is_installed and integrity.is_recorded(toolchain)
        if is_finished and not integrity.damaged_folders(toolchain):
            return toolchain
        with _readable_by_all():
            toolchain.root.parent.mkdir(parents=True, exist_ok=True)
            with lock(toolchain.root.parent / "cuda.lock"):
                _install_missing(toolchain, progress)
    except OSError as error:
        raise GraderError(
            f"CUDA C++ could not be installed in {toolchain.root.parent}: {error}. It needs 1 GB "
            "there. Set WARPGRADE_TOOLCHAINS to use another folder."
        ) from error
    return toolchain


def _install_missing(toolchain: Toolchain, progress: Progress) -> None:
    for folder in integrity.damaged_folders(toolchain):
        progress(f"Replacing {folder.name}, which has files missing or damaged")
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(toolchain.root if folder.name in integrity.FETCHED else folder)
    if not toolchain.root.is_dir():
        with _staged(toolchain.root) as folder:
            _fetch(folder, progress)
    if not toolchain.libraries.is_dir():
        progress("Building the C++ library, which takes a minute or two")
        with _staged(toolchain.libraries) as folder:
            _build_libraries(toolchain, folder)
    if not toolchain.is_installed:
        progress("Precompiling CUDA's headers")
        _build_own(toolchain)
    integrity.record_contents(toolchain)
    for current in (toolchain.root, toolchain.own):
        _remove_other_releases(current)


def _remove_other_releases(current: Path) -> None:
    """Only names with a digest are ours. The same folder may hold NVIDIA's own `cuda-12.9`."""
    kind, _, digest = current.name.partition("-")
    for folder in current.parent.glob(f"{kind}-{'[0-9a-f]' * len(digest)}"):
        if folder != current:
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _readable_by_all() -> Iterator[None]:
    """A sandbox compiles as another user."""
    before = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(before)


@contextlib.contextmanager
def _staged(target: Path) -> Iterator[Path]:
    folder = target.with_name(f"{target.name}.partial")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    yield folder
    folder.rename(target)


def _fetch(root: Path, progress: Progress) -> None:
    progress("Fetching Clang and CUDA's headers: 260 MB")
    with tempfile.TemporaryDirectory(dir=root) as wheels:
        pip = [sys.executable, "-m", "pip", "download", "--disable-pip-version-check"]
        pip += ["--no-deps", "--only-binary=:all:", "--dest", wheels, *PACKAGES]
        # pip draws its own progress bars, and says why a download failed.
        if subprocess.run(pip, stdout=sys.__stderr__, check=False).returncode:
            raise GraderError("pip could not fetch the toolchain. Its own message is above.")
        progress("Unpacking")
        for wheel in sorted(Path(wheels).iterdir()):
            _unpack(wheel, root)
    Toolchain(root).zig.chmod(0o755)
    # Zig looks for Clang's own headers here.
    (root / "zig/lib/include").symlink_to("../../clang")


def _unpack(wheel: Path, root: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            for pattern, folder in _KEPT.items():
                if kept := re.fullmatch(pattern, member.filename):
                    member.filename = f"{folder}/{kept[1]}"
                    archive.extract(member, root)
                    break


def _build_libraries(toolchain: Toolchain, folder: Path) -> None:
    """Have Zig link one program, and keep the libraries that it builds for that."""
    with tempfile.TemporaryDirectory(dir=folder) as work:
        Path(work, "empty.cpp").write_text("int main() {}\n")
        target = f"{platform.machine()}-linux-gnu.2.{GLIBC_MINOR}"
        command = [str(toolchain.zig), "c++", "-target", target, "-O2", "-s", "-fPIE", "-pie"]
        _run([*command, "empty.cpp"], cwd=work, ZIG_GLOBAL_CACHE_DIR=work, ZIG_LOCAL_CACHE_DIR=work)
        for name in ("crt1.o", *LIBRARIES):
            next(Path(work).glob(f"o/*/*{name}")).rename(folder / name)


def _build_own(toolchain: Toolchain) -> None:
    """Build in place, since a precompiled header holds the folder's name. The runtime is last."""
    own = toolchain.own
    shutil.rmtree(own, ignore_errors=True)
    shutil.copytree(SOURCES / "include", own / "include", copy_function=shutil.copyfile)
    for name, (old, new) in MENDED_HEADERS.items():
        (mended := own / "include" / name).parent.mkdir(parents=True, exist_ok=True)
        original = (toolchain.root / "nvidia/include" / name).read_bytes()
        mended.write_bytes(original.replace(old.encode(), new.encode()))
    view = {"type": "directory-remap", "name": str(VIEW), "external-contents": ".."}
    overlay = {"version": 0, "overlay-relative": True, "use-external-names": False, "roots": [view]}
    toolchain.overlay.write_text(json.dumps(overlay))
    with tempfile.TemporaryDirectory(dir=own) as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        headers = [
            pool.submit(_precompile, toolchain, it, side) for it in PRELUDES for side in _SIDES
        ]
        runtime = _build_runtime(toolchain, Path(work))
        for header in headers:
            header.result()
        runtime.rename(own / runtime.name)


def _precompile(toolchain: Toolchain, prelude: str, side: Side) -> None:
    options = ("-emit-pch", "-fno-pch-timestamp", "-fpch-instantiate-templates")
    command = [*toolchain.cuda_compiler(side), "-S", "-w"]
    command += [word for option in options for word in ("-Xclang", option)]
    _run(
        [
            *command,
            "-include",
            toolchain.header(prelude),
            os.devnull,
            "-o",
            toolchain.precompiled(prelude, side),
        ]
    )


def _build_runtime(toolchain: Toolchain, work: Path) -> Path:
    compiler = [*toolchain.host_compiler(), "-O1", "-g0", "-w", f"-I{work}"]
    declared = _run([*compiler, "-E", "-P", SOURCES / "runtime/declarations.h"])
    calls = sorted(set(_CALL.findall(declared)))
    (work / "every_call.inc").write_text("".join(f"FORWARD({name})\n" for name in calls))
    _run([*compiler, "-c", *sorted(SOURCES.glob("runtime/*.cpp"))], cwd=str(work))
    _run([toolchain.zig, "ld.lld", "-r", *sorted(work.glob("*.o")), "-o", work / "runtime.o"])
    return work / "runtime.o"


def _run(command: Sequence[str | Path], cwd: str | None = None, **variables: str) -> str:
    # The user's own variables, such as CPATH, must not reach the build.
    ran = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, check=False)
    if ran.returncode:
        reason = ran.stderr.decode(errors="replace").strip()[-2000:]
        raise GraderError(f"the CUDA C++ toolchain could not be built: {reason}")
    return ran.stdout.decode(errors="replace")
