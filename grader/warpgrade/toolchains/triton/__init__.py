"""Triton and PyTorch, in a folder of their own.

Installed beside Warpgrade, PyTorch would replace the NVRTC and nvJitLink that other languages'
scores depend on. The folder joins `sys.path` only in a process that imports one of the two.
"""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from warpgrade.errors import GraderError
from warpgrade.paths import toolchains_folder
from warpgrade.toolchains.integrity import Contents

# The runner hooks into both, and Triton's release decides the PTX, so each is held to one.
TRITON_VERSION = "3.9.0"
TORCH_VERSION = "2.16.0"
INSTALL_COMMAND = "warpgrade install triton"


@dataclass(frozen=True)
class Environment:
    root: Path

    @classmethod
    def expected(cls) -> Self:
        """The environment of this release and this Python, which may not be installed."""
        digest = hashlib.sha256(f"{TRITON_VERSION} {TORCH_VERSION}".encode()).hexdigest()[:10]
        return cls(toolchains_folder() / f"triton-{sys.implementation.cache_tag}-{digest}")

    @classmethod
    def installed(cls) -> Self:
        environment = cls.expected()
        if not environment.is_installed:
            raise GraderError(f"Triton and PyTorch are not installed. Run `{INSTALL_COMMAND}`.")
        return environment

    @property
    def is_installed(self) -> bool:
        return os.access(self.packages, os.F_OK)

    @property
    def packages(self) -> Path:
        return self.root / "site-packages"

    @property
    def contents(self) -> Contents:
        return Contents(self.root, (self.packages,))

    def activate(self) -> None:
        """Put its packages before any copies that the host has."""
        if str(self.packages) not in sys.path:
            sys.path.insert(0, str(self.packages))
