"""Whether a program uses CuPy, and whether this machine's CuPy can be used.

A host may bring its own CuPy, too old or broken. That is no fault of the program, so it is a
`GraderError`. Whether CuPy is usable is never taken from the program's word.
"""

import ast
import functools
import re
import subprocess
import sys
import warnings
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.runner.imports import imported_packages
from warpgrade.runner.sample_kernels import FAILED
from warpgrade.sandbox.installation import child_environment

PACKAGES = frozenset({"cupy", "cupyx"})

_OLDEST = (14, 3)
"""Earlier releases call CUDA directly, and not through `cuda.bindings`."""
_IMPORTERS = ("import_module", "__import__")
_ADVICE = "Run `warpgrade doctor` to see what to do."


def imports_cupy(source: str) -> bool:
    """Whether it has an import statement for CuPy, at any depth."""
    return not PACKAGES.isdisjoint(imported_packages(_parse(source)))


def require_usable_cupy(sources: Iterable[str]) -> None:
    """Before a program runs, which might catch the failed import and go on another way."""
    if (reason := unusable_release()) and any(map(_uses_cupy, sources)):
        raise GraderError(f"{reason} {_ADVICE}")


def is_failed_import(error: BaseException | None) -> bool:
    return isinstance(error, ImportError) and error.name in PACKAGES


@functools.cache
def require_working_cupy() -> None:
    """After a program has failed to import CuPy: try it in a process that runs no program."""
    if reason := unusable_release():
        raise GraderError(f"{reason} {_ADVICE}")
    command = [sys.executable, "-P", "-m", "warpgrade.runner.sample_kernels", "cupy"]
    trial = subprocess.run(command, capture_output=True, check=False, env=child_environment())
    # Not any other ending, which a program could bring about by using up the machine's memory.
    if trial.returncode == FAILED:
        said = trial.stdout.decode(errors="replace").strip().rstrip(".")
        raise GraderError(f"CuPy does not work on this machine: {said}. {_ADVICE}")


def unusable_release() -> str | None:
    """Why the installed release cannot be forwarded, if it cannot. CuPy is not imported."""
    spec = find_spec("cupy")
    stamp = Path(spec.origin).with_name("_version.py") if spec and spec.origin else None
    found = re.search(r"(\d+)\.(\d+)", stamp.read_text()) if stamp and stamp.exists() else None
    if found and (int(found[1]), int(found[2])) >= _OLDEST:
        return None
    installed = f"CuPy {found[0]} is installed" if found else "CuPy is not installed"
    return f"{installed}, and programs that use it need {_OLDEST[0]}.{_OLDEST[1]} or later."


def _uses_cupy(source: str) -> bool:
    tree = _parse(source)
    return not PACKAGES.isdisjoint(imported_packages(tree)) or any(
        map(_names_cupy, map(_library_named, ast.walk(tree)))
    )


def _library_named(node: ast.AST) -> ast.expr | None:
    """The value in `ARRAYS = value`, `import_module(value)` or `__import__(value)`."""
    match node:
        case ast.Assign([ast.Name("ARRAYS")]) | ast.AnnAssign(ast.Name("ARRAYS")):
            return node.value
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [first, *_]) if name in _IMPORTERS:
            return first
    return None


def _names_cupy(value: ast.expr | None) -> bool:
    return isinstance(value, ast.Constant) and str(value.value).partition(".")[0] in PACKAGES


def _parse(source: str) -> ast.Module:
    """What Python cannot read imports nothing. The runner reports it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
