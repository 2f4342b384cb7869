"""Builds and runs a `.cu` program for `warpgrade run`."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from warpgrade.errors import GraderError, UsageError
from warpgrade.findings import Place
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.calls import runtime_error_name
from warpgrade.runner.frontends.cuda.build import Builder
from warpgrade.runner.frontends.cuda.program import Program
from warpgrade.toolchains.cuda import CAPABILITY, SOURCE_SUFFIXES

_OPTIONS = ("-I", "-D")


@dataclass(frozen=True)
class CommandLine:
    sources: tuple[Path, ...]
    options: tuple[str, ...]
    arguments: tuple[str, ...]

    @classmethod
    def parse(cls, main: Path, words: Sequence[str], options: Sequence[str]) -> Self:
        """Source files, -I and -D are the compiler's, up to the first other word or `--`."""
        sources, found, rest = [main], list(options), list(words)
        while rest and (rest[0].startswith(_OPTIONS) or rest[0].endswith(SOURCE_SUFFIXES)):
            word = rest.pop(0)
            if word in _OPTIONS and not rest:
                raise UsageError(f"{word} needs a value.")
            if word.startswith(_OPTIONS):
                found.append(word + rest.pop(0) if word in _OPTIONS else word)
            elif not Path(word).is_file():
                raise UsageError(f"{word}: there is no such file. Put -- before the arguments.")
            elif not any(map(Path(word).samefile, sources)):
                sources.append(Path(word))
        return cls(tuple(sources), tuple(found), tuple(rest[rest[:1] == ["--"] :]))


def run_compiled(gpu: Forwarder, command: CommandLine, on_card: bool) -> set[tuple[str, Place]]:
    """Run the program, which raises `Fault` if it ends badly.

    Returns the kind and the line of each fault that the program expected, and so is only advice: a
    launch whose failure it saw, or a call whose very error it names.
    """
    main, capability = command.sources[0], gpu.info.compute_capability if on_card else CAPABILITY
    with tempfile.TemporaryDirectory(prefix="warpgrade-") as folder:
        executable = Builder(
            gpu.code, Path(folder), command.options, capability, checked=gpu.runs_checked_builds
        ).build(command.sources)
        try:
            program = Program(
                gpu, executable, [f"./{main.stem}", *command.arguments], captured=False
            )
        except PermissionError as error:
            raise GraderError(f"programs cannot be run from {folder}. Set TMPDIR.") from error
        program.run_main()
    expected = set()
    for failure in program.runtime.errors.failures:
        if failure.place and failure.call == "cudaLaunchKernel":
            expected.add(("invalid-launch", failure.place))
        elif failure.place:
            text = program.runtime.source.of(failure.place.file)
            if re.search(rf"\b{runtime_error_name(failure.status)}\b", text):
                expected.add(("out-of-bounds", failure.place))
    return expected
