"""Compiles and links a program: each `.cu` file once for the device, and once for the host."""

import os
import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from warpgrade.files import text_of, write_atomically
from warpgrade.languages.cuda import CUDA
from warpgrade.protocol.commands import CPP_MARK
from warpgrade.runner.cpp.clang_checks import with_checks
from warpgrade.runner.cpp.wide_copies import with_wide_copies
from warpgrade.runner.frontends.availability import is_cuda_program
from warpgrade.runner.frontends.cuda import compile_errors
from warpgrade.runner.frontends.cuda.ptx_lines import at_student_lines
from warpgrade.runner.frontends.cuda.spelling import respelt_files
from warpgrade.runner.student import StudentCode
from warpgrade.toolchains.cuda import CAPABILITY, Side, Toolchain

_MAX_COMPILERS = 2
"""A compiler can take most of a gigabyte on Thrust, and a sandbox has two."""
_MAX_LOG_BYTES = 2**18
_MAX_IR_BYTES = 2**27
"""Beyond this, the checked build would take too much of a sandbox's memory."""
_KERNEL = re.compile(rb"\.entry (\w+)")
_MAX_CHECKED_BYTES = 2**23
_UNOPTIMISED_IR = ("-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names")
# The back end then fuses multiplications and additions, as it does in a run from the source.
_ALREADY_OPTIMISED = ("-O3", "-Xclang", "-disable-llvm-passes", "-mllvm", "-nvptx-fma-level=2")
# Code that is sunk towards its use loses its line, which a trace or a NaN's origin needs.
_KEEPING_LINES = (
    "-O1", "-mllvm", "-instcombine-code-sinking=false", "-mllvm", "-disable-machine-sink",
)  # fmt: skip


@dataclass(frozen=True)
class Unit:
    """The device's side of one `.cu` file."""

    ptx: bytes
    checked_ptx: bytes
    """Empty if it is not wanted. Only `CPP_MARK` if it cannot be made."""
    files: tuple[str, ...]
    """The paths of the student's files that its kernels come from."""


@dataclass(frozen=True)
class Executable:
    path: Path
    units: tuple[Unit, ...]


class TrailerError(Exception):
    """The student's file compiles, but the code that was added after it does not."""


class Builder:
    """Builds in `folder`. Its methods raise `Fault` with a finding for the first error."""

    def __init__(
        self,
        code: StudentCode,
        folder: Path,
        options: Sequence[str] = (),
        capability: tuple[int, int] = CAPABILITY,
        *,
        checked: bool = False,
    ) -> None:
        self._checked = checked
        self._toolchain = Toolchain.installed()
        self._code, self._folder, self._options = code, folder, options
        self._capability = min(capability, CAPABILITY)
        self._units: list[Unit] = []
        self._objects: list[Path] = []

    def build(self, sources: Sequence[Path], trailer: str = "") -> Executable:
        """Compile `sources`, and link them with any that were compiled before.

        The host's side of the first one ends with `trailer`.
        """
        self._code.is_compiling = True
        try:
            self._compile(sources, trailer)
            program = self._folder / "program"
            if log := self._run(self._toolchain.linker(self._objects, program), program):
                raise compile_errors.link_error(log, self._code)
        finally:
            self._code.is_compiling = False
        return Executable(program, tuple(self._units))

    def _compile(self, sources: Sequence[Path], trailer: str) -> None:
        units: list[Future[Unit]] = []
        objects: list[Future[Path]] = []
        with ThreadPoolExecutor(_MAX_COMPILERS) as pool:
            for source in sources:
                stem = self._folder / str(len(self._objects) + len(objects))
                number = len(self._units) + len(units)
                if is_cuda_program(source.name):
                    units.append(pool.submit(self._device_side, source, stem))
                objects.append(pool.submit(self._host_side, source, stem, number, trailer))
                trailer = ""
        # The device's errors come first, since its side has no trailer to confuse them.
        self._units += [unit.result() for unit in units]
        self._objects += [compiled.result() for compiled in objects]

    def _device_side(self, source: Path, stem: Path) -> Unit:
        ir, output = stem.with_suffix(".optimised.ll"), stem.with_suffix(".ptx")
        command = [*self._compiler("device", source, stem), "-S", _argument(source)]
        log = self._run([*command, "-emit-llvm", "-o", str(ir)], ir)
        if not log and self._lower(ir.read_text("latin-1"), ir, output, _ALREADY_OPTIMISED):
            # Only a run from the source can give the line of a back end's error, as in an `asm`.
            log = self._run([*command, "-o", str(output)], output)
        if log:
            raise compile_errors.compile_error(log, self._code)
        ptx, files = at_student_lines(output.read_bytes(), self._code)
        kernels = (name.decode() for name in _KERNEL.findall(ptx))
        is_wanted = self._checked and not all(map(CUDA.symbols.generated.match, kernels))
        checked = self._checked_ptx(command, stem) + CPP_MARK if is_wanted else b""
        return Unit(ptx, checked, files)

    def _checked_ptx(self, command: Sequence[str], stem: Path) -> bytes:
        """`command` is the plain build's. A failure is no error, since that build still runs."""
        ir, output = stem.with_suffix(".ll"), stem.with_suffix(".checked")
        if self._run([*command, *_UNOPTIMISED_IR, "-o", str(ir)], ir):
            return b""
        fits = ir.stat().st_size <= _MAX_IR_BYTES
        if not (marked := fits and with_checks(ir.read_text("latin-1"), self._code)):
            return b""
        if self._lower(marked, ir, output, _KEEPING_LINES):
            return b""
        ptx = at_student_lines(output.read_bytes(), self._code)[0]
        return ptx if len(ptx) <= _MAX_CHECKED_BYTES else b""

    def _lower(self, text: str, ir: Path, output: Path, options: Sequence[str]) -> str | None:
        """Turn IR into PTX by way of the file `ir`, and return the log if that fails."""
        ir.write_text(with_wide_copies(text), "latin-1")
        major, minor = self._capability
        backend = [str(self._toolchain.zig), "clang", "--target=nvptx64-nvidia-cuda", "-w"]
        backend += [f"-march=sm_{major}{minor}", "-Xclang", "-target-feature", "-Xclang", "+ptx87"]
        return self._run([*backend, *options, "-S", str(ir), "-o", str(output)], output)

    def _host_side(self, source: Path, stem: Path, unit: int, trailer: str) -> Path:
        output, added = stem.with_suffix(".o"), stem.with_suffix(".trailer")
        command = self._compiler("host", source, stem)
        if is_cuda_program(source.name):
            # In the place of the kernels' code, the program holds the number of their unit.
            (number := stem.with_suffix(".unit")).write_text(f"{unit}\0")
            command += ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(number)]
        if trailer:
            added.write_text(trailer)
        inputs = ["-include", _argument(source), str(added)] if trailer else [_argument(source)]
        if log := self._run([*command, "-c", *inputs, "-o", str(output)], output):
            if compile_errors.first_error_is_in(log, added):
                raise TrailerError
            raise compile_errors.compile_error(log, self._code)
        return output

    def _compiler(self, side: Side, source: Path, stem: Path) -> list[str]:
        toolchain = self._toolchain
        if is_cuda_program(source.name):
            prelude = "prelude_iostream" if "<iostream>" in text_of(source) else "prelude"
            command = toolchain.cuda_compiler(side, self._capability)
            command += toolchain.prelude(prelude, side, self._capability)
        else:
            command = toolchain.host_compiler("c" if source.suffix == ".c" else "c++")
        for number, (file, text) in enumerate(respelt_files(source)):
            write_atomically(
                copy := stem.with_suffix(f".{side}{number}.text"), text.encode(), durable=False
            )
            command += ["-Xclang", "-remap-file", "-Xclang", f"{_argument(file)};{copy}"]
        return [*command, "-w", "-ferror-limit=1", "-fno-caret-diagnostics", *self._options]

    def _run(self, command: Sequence[str], output: Path) -> str | None:
        """Run a tool that makes `output`, and return its log if it fails."""
        log = output.with_name(f"{output.name}.log")
        # The user's own variables, such as CPATH, must not change what is compiled.
        variables = {"TMPDIR": str(self._folder)}
        try:
            with log.open("w+b") as file:
                ran = subprocess.run(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=file,
                    env=variables,
                    check=False,
                )
                file.seek(0)
                said = os.fsdecode(file.read(_MAX_LOG_BYTES))
        except OSError as error:
            raise compile_errors.cannot_start(error) from error
        return (said or f"it ended with status {ran.returncode}") if ran.returncode else None


def _argument(source: Path) -> str:
    """A file's name that the compiler cannot take for an option."""
    return f"./{source}" if str(source).startswith(("-", "@")) else str(source)
