"""Whether a language really compiles here."""

from dataclasses import dataclass

from warpgrade.runner.preload import compile_sample


@dataclass(frozen=True)
class Compiled:
    ptx_bytes: int


def probe(language: str) -> Compiled:
    """Compile a sample kernel, to show that the language works here."""
    return Compiled(len(compile_sample(language)))
