"""What a runner needs of its machine for C++. A lack found later would seem the student's."""

import os
import platform
import tempfile

from warpgrade.errors import GraderError
from warpgrade.toolchains.cuda import INSTALL_COMMAND, LOADERS, Toolchain


def prepare() -> None:
    if not os.access(zig := Toolchain.expected().zig, os.X_OK):
        raise GraderError(
            f"its user cannot run {zig}. Set WARPGRADE_TOOLCHAINS to a folder that everyone can "
            f"read, such as one under /opt, and run `{INSTALL_COMMAND}`."
        )
    if not os.access(loader := LOADERS[platform.machine()], os.X_OK):
        raise GraderError(f"compiled programs need glibc's {loader}. Use `--sandbox docker`.")
    if os.statvfs(tempfile.gettempdir()).f_flag & os.ST_NOEXEC:
        raise GraderError(
            "no program can run in the temporary folder, which is mounted with noexec. "
            "Set TMPDIR to another."
        )
