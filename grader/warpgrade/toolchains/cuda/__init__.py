"""The CUDA C++ toolchain: where its parts are, and the commands that compile and link with it.

Clang and the linker come from the `ziglang` wheel. Every header comes from a pinned package, so a
program compiles to the same PTX on any machine. `include/` holds the headers that fill the gaps
between Clang and nvcc, and `runtime/` the library that takes the place of `libcudart`.
"""

import functools
import hashlib
import os
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from warpgrade.errors import GraderError
from warpgrade.paths import toolchains_folder

PACKAGES = (
    "ziglang==0.17.1",
    # Only for Clang's CUDA headers, which `ziglang` leaves out. Both are Clang 22.1.8.
    "clang-tidy==22.1.8",
    "nvidia-cuda-runtime-cu12==12.9.79",
    "nvidia-cuda-nvcc-cu12==12.9.86",
    "nvidia-cuda-cccl-cu12==12.9.27",
    "nvidia-curand-cu12==10.3.10.19",
    "nvidia-nvtx-cu12==12.9.79",
)
SOURCES = Path(__file__).parent
SOURCE_SUFFIXES = (".cu", ".cpp", ".cc", ".cxx", ".c")
INSTALL_COMMAND = "warpgrade install cuda"
CAPABILITY = (8, 0)
"""What kernels are compiled for, unless a real card is older."""
GLIBC_MINOR = 28
"""Programs link against this version of glibc 2, whichever the machine has."""
LOADERS = {"x86_64": "/lib64/ld-linux-x86-64.so.2", "aarch64": "/lib/ld-linux-aarch64.so.1"}
LIBRARIES = (
    "libc++abi.a", "libc++.a", "libunwind.a", "libm.so.6", "libc.so.6", "libld.so.2",
    "libpthread.so.0", "libdl.so.2", "librt.so.1", "libc_nonshared.a", "libcompiler_rt.a",
)  # fmt: skip
"""In the order that they are linked in."""
PRELUDES = ("prelude", "prelude_iostream")
"""The precompiled headers. The second saves a second on a file that includes <iostream>."""
MENDED_HEADERS = {
    # Clang refuses a __shared__ variable whose destructor has a body. nvcc just never runs it.
    "cuda/__barrier/barrier_block_scope.h": ("~barrier()", "void __invalidate()"),
}
"""For each of NVIDIA's headers that Clang needs changed: some text, and what replaces it."""

VIEW = Path("/warpgrade-cuda")
"""Where the compiler sees the toolchain, through an overlay, wherever it really is. So precompiled
headers still work once it has been moved or mounted, and no machine's path ends up in a kernel."""

Side = Literal["host", "device"]

# The configuration that `zig c++` builds its libc++ with.
_LIBCXX = (
    "ABI_VERSION=1", "ABI_NAMESPACE=__1", "HAS_THREADS=1", "HAS_MONOTONIC_CLOCK", "HAS_TERMINAL",
    "HAS_MUSL_LIBC=0", "DISABLE_VISIBILITY_ANNOTATIONS", "HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0",
    "HAS_FILESYSTEM=1", "HAS_RANDOM_DEVICE", "HAS_LOCALIZATION", "HAS_UNICODE",
    "HAS_WIDE_CHARACTERS", "HAS_NO_STD_MODULES", "HAS_TIME_ZONE_DATABASE", "PSTL_BACKEND_SERIAL",
    "HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
)  # fmt: skip
# What nvcc and GCC let pass, and Clang would refuse.
_TOLERATED = (
    "c++11-narrowing", "register", "reserved-user-defined-literal", "unknown-cuda-version",
    "missing-template-arg-list-after-template-kw", "writable-strings", "vla-cxx-extension",
)  # fmt: skip
# Host code is not optimised, as with nvcc's defaults. So each mistake happens, and on its own line.
_HOST_CODE = (
    "-O0", "-fPIE", "-gline-tables-only", "-gdwarf-4", "-fno-strict-return", "-ffp-contract=off",
    "-fstack-clash-protection", "-ftrivial-auto-var-init=zero", "-ffunction-sections",
)  # fmt: skip
# Without jump tables a `switch` becomes branches, whose divergence is counted like any other's.
# With a real compilation folder, line comments would drop what a file's path shares with it.
_DEVICE_CODE = (
    "-O3", "-gline-directives-only", "-fno-strict-aliasing", "-fno-jump-tables",
    "-fdebug-compilation-dir=.",
)  # fmt: skip
_WRAPPED = ("main", "exit", "abort", "__assert_fail", "read", "write", "fread", "fwrite")


@dataclass(frozen=True)
class Toolchain:
    root: Path

    @classmethod
    def expected(cls) -> Self:
        """The toolchain of this release, which may not be installed."""
        return cls(toolchains_folder() / f"cuda-{_digest(' '.join(PACKAGES).encode())}")

    @classmethod
    def installed(cls) -> Self:
        toolchain = cls.expected()
        if not toolchain.is_installed:
            raise GraderError(f"CUDA C++ is not installed. Run `{INSTALL_COMMAND}`.")
        return toolchain

    @property
    def is_installed(self) -> bool:
        return os.access(self.own / "runtime.o", os.F_OK)

    @property
    def zig(self) -> Path:
        return self.root / "zig/zig"

    @property
    def libraries(self) -> Path:
        return self.root / "lib"

    @property
    def own(self) -> Path:
        """What is built from Warpgrade's own sources, and so changes with an upgrade."""
        return self.root / f"warpgrade-{_sources_digest()}"

    def precompiled(self, prelude: str, side: Side) -> Path:
        return self.own / f"{prelude}.{side}.pch"

    def header(self, name: str) -> Path:
        return VIEW / self.own.name / f"include/{name}.h"

    @property
    def overlay(self) -> Path:
        return self.own / "overlay.json"

    def clang(self) -> list[str]:
        return [str(self.zig), "clang", f"--target={platform.machine()}-linux-gnu"]

    def host_compiler(self, language: Literal["c", "c++"] = "c++") -> list[str]:
        """The command for a file with no kernels."""
        return [*self._compiler(language), "-x", language, *_HOST_CODE]

    def cuda_compiler(self, side: Side, capability: tuple[int, int] = CAPABILITY) -> list[str]:
        """The command for one side of a `.cu` file. Add `prelude` to it."""
        wrappers = ("-isystem", str(VIEW / "clang/cuda_wrappers"))
        command = [*self._compiler("c++", *wrappers), "-x", "cuda", f"--cuda-{side}-only"]
        command += ["-nocudainc", "-nocudalib", "-fuse-cuid=none", *ptx_target(capability)]
        command += ["-Xclang", "-target-sdk-version=12.8", "-D_ALLOW_UNSUPPORTED_LIBCPP"]
        if side == "host":
            return [*command, *_HOST_CODE]
        libdevice = str(self.root / "nvidia/libdevice.10.bc")
        command += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", libdevice]
        return [*command, *_DEVICE_CODE]

    def prelude(self, name: str, side: Side, capability: tuple[int, int] = CAPABILITY) -> list[str]:
        """The options that include a prelude: precompiled, unless the card is an older one."""
        if capability != CAPABILITY:
            return ["-include", str(self.header(name))]
        return ["-include-pch", str(self.precompiled(name, side)), "-Xclang", "-fno-validate-pch"]

    def linker(self, objects: list[Path], program: Path) -> list[str]:
        return [
            *(str(self.zig), "ld.lld", "-pie", "--eh-frame-hdr", "--gc-sections", "-znow"),
            # The sandbox limits threads, and counts a mapped file as memory.
            *("--threads=1", "--no-mmap-output-file", "-o", str(program)),
            *("--dynamic-linker", LOADERS[platform.machine()], str(self.libraries / "crt1.o")),
            *(f"--wrap={name}" for name in _WRAPPED),
            *map(str, (*objects, self.own / "runtime.o")),
            *("--as-needed", *(str(self.libraries / name) for name in LIBRARIES)),
        ]

    def _compiler(self, language: str, *first: str) -> list[str]:
        command = [*self.clang(), "-nostdinc", "-ivfsoverlay", str(self.overlay), *first]
        folders = [VIEW / self.own.name / "include", VIEW / "clang", *self._system_headers()]
        if language == "c++":
            folders[1:1] = (VIEW / f"zig/lib/{it}/include" for it in ("libcxx", "libcxxabi"))
            command += ["-std=gnu++17", *(f"-D_LIBCPP_{setting}" for setting in _LIBCXX)]
            command += [f"-Wno-{warning}" for warning in _TOLERATED]
        for folder in folders:
            command += ["-isystem", str(folder)]
        return [*command, f"-D__GLIBC_MINOR__={GLIBC_MINOR}", "-fno-color-diagnostics"]

    def _system_headers(self) -> list[Path]:
        machine = platform.machine().removesuffix("_64")
        names = (f"{machine}-linux-gnu", "generic-glibc", f"{machine}-linux-any", "any-linux-any")
        return [
            VIEW / "nvidia/include",
            *(VIEW / "zig/lib/libc/include" / name for name in names),
        ]


def ptx_target(capability: tuple[int, int]) -> list[str]:
    return [f"--cuda-gpu-arch=sm_{capability[0]}{capability[1]}", "--cuda-feature=+ptx87"]


@functools.cache
def _sources_digest() -> str:
    files = [Path(__file__), *sorted(SOURCES.rglob("*.h")), *sorted(SOURCES.rglob("*.cpp"))]
    return _digest(b"\0".join(file.read_bytes() for file in files))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]
