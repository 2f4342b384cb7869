"""The table of languages that work only after `warpgrade install`."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.schema import Language
from warpgrade.languages.triton import TRITON
from warpgrade.toolchains.cuda import Toolchain
from warpgrade.toolchains.cuda.contents import contents_of
from warpgrade.toolchains.integrity import Contents
from warpgrade.toolchains.staging import Progress
from warpgrade.toolchains.triton import Environment


@dataclass(frozen=True, eq=False)
class Installable:
    language: Language
    needed_by: str
    """The files that need it, in the plural."""
    kind: type[Toolchain] | type[Environment]
    contents: Callable[[], Contents]

    @property
    def command(self) -> str:
        return f"warpgrade install {self.language.name}"

    @property
    def root(self) -> Path:
        return self.kind.expected().root

    @property
    def is_installed(self) -> bool:
        return self.kind.expected().is_installed

    @property
    def release(self) -> str:
        """Changes whenever its compiler does, and is the same on any machine."""
        return " ".join(folder.name for folder in (self.root, *self.contents().folders))

    def install(self, progress: Progress) -> None:
        importlib.import_module(f"{self.kind.__module__}.install").install(progress)

    def require_installed(self) -> None:
        self.kind.installed()

    def require_undamaged(self, *, by_size: bool = False) -> None:
        self.require_installed()
        if damaged := self.contents().damaged(by_size=by_size):
            raise GraderError(
                f"{self.language.title} has files missing or damaged in {damaged[0]}. "
                f"Run `{self.command}`."
            )


INSTALLABLE = {
    it.language.name: it
    for it in (
        Installable(CUDA, ".cu files", Toolchain, lambda: contents_of(Toolchain.expected())),
        Installable(
            TRITON,
            "files that import Triton or PyTorch",
            Environment,
            lambda: Environment.expected().contents,
        ),
    )
}
