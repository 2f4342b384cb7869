"""The folders of the CUDA C++ toolchain that are checked for damage."""

from warpgrade.toolchains.cuda import Toolchain
from warpgrade.toolchains.integrity import Contents

FETCHED = ("zig", "clang", "nvidia")
"""The folders that come from packages. The others are built from these."""


def contents_of(toolchain: Toolchain) -> Contents:
    fetched = (toolchain.root / name for name in FETCHED)
    return Contents(toolchain.root, (*fetched, toolchain.libraries, toolchain.own))
