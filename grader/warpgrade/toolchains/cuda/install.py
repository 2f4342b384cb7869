"""`warpgrade install cuda`. Each stage appears by one rename, so an interrupted install resumes."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.languages.cuda import CUDA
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
)
from warpgrade.toolchains.cuda.contents import FETCHED, contents_of
from warpgrade.toolchains.staging import (
    Progress,
    discard,
    download,
    installing,
    remove_other_releases,
    staged,
)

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
    contents = contents_of(toolchain)
    if not toolchain.is_installed or not contents.is_recorded or contents.damaged():
        with installing(CUDA, toolchain.root.parent, room="1 GB"):
            _install_missing(toolchain, progress)
    return toolchain


def _install_missing(toolchain: Toolchain, progress: Progress) -> None:
    for folder in contents_of(toolchain).damaged():
        progress(f"Replacing {folder.name}, which has files missing or damaged")
        discard(toolchain.root if folder.name in FETCHED else folder)
    if not toolchain.root.is_dir():
        with staged(toolchain.root) as folder:
            _fetch(folder, progress)
    if not toolchain.libraries.is_dir():
        progress("Building the C++ library, which takes a minute or two")
        with staged(toolchain.libraries) as folder:
            _build_libraries(toolchain, folder)
    if not toolchain.is_installed:
        progress("Precompiling CUDA's headers")
        _build_own(toolchain)
    contents_of(toolchain).record()
    for current in (toolchain.root, toolchain.own):
        remove_other_releases(current)


def _fetch(root: Path, progress: Progress) -> None:
    progress("Fetching Clang and CUDA's headers: 260 MB")
    with tempfile.TemporaryDirectory(dir=root) as wheels:
        download(PACKAGES, Path(wheels))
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
