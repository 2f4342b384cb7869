"""Whether a language really compiles here."""

from dataclasses import dataclass

from warpgrade.runner.sample_kernels import COMPILERS


@dataclass(frozen=True)
class Compiled:
    ptx_bytes: int


def probe(language: str) -> Compiled:
    return Compiled(len(COMPILERS[language]()))
