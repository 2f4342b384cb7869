"""Loads a Python submission and checks its entry point, for every language hosted in Python."""

import ast
import dataclasses
import inspect
import re
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from warpgrade.exercise.spec import SOLVE
from warpgrade.findings import Finding
from warpgrade.languages import BY_ARRAYS, DEFAULT
from warpgrade.languages.cupy import CUPY
from warpgrade.languages.triton import TRITON
from warpgrade.protocol.runner import STUDENT_MODULE, Load
from warpgrade.runner.diagnosis import attach_finding
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.frontends.availability import imported_modules, language_of
from warpgrade.runner.frontends.python_calls import PythonProgram

_KERNEL_MARKS = (("py_func", "forall"), ("arg_names", "run"))
"""Attributes of Numba's kernels, and of Triton's."""


def load(request: Load, gpu: Forwarder) -> PythonProgram:
    sys.argv = [request.main]
    module, tree = _run(request.main, request)
    language = _language(module, tree, request)
    if request.driver:
        for name in set(request.needs) - vars(module).keys():
            setattr(module, name, _Missing(name, request.main))
        sys.modules[STUDENT_MODULE] = module
        request = dataclasses.replace(request, main=request.driver)
        module, tree = _run(request.main, request)
        language = _language(module, tree, request) if "ARRAYS" in vars(module) else language
    return PythonProgram(_find_entry(module, tree, request), request.parameters, language, gpu)


def _run(file: str, request: Load) -> tuple[ModuleType, ast.Module]:
    path = Path(file).absolute()
    tree = ast.parse(request.files[file], str(path))
    module = ModuleType(_module_name(path.stem))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Last, so that a file called random.py cannot take the place of the standard library's.
    sys.path.extend(dict.fromkeys(map(str, (path.parent, Path.cwd()))))
    exec(compile(tree, str(path), "exec"), vars(module))
    return module, tree


class _Missing:
    """Stands for what the student has not written, so that only the parts that use it fail."""

    def __init__(self, name: str, file: str) -> None:
        self._name, self._file = name, file

    def __call__(self, *_: object, **__: object) -> NoReturn:
        message = f"The file must define {self._name}, at the top level."
        _reject(self._file, None, message)

    __getitem__ = __getattr__ = __call__


def _module_name(stem: str) -> str:
    """The file's own name unless that is taken, so that other files can import the main one."""
    taken = not stem.isidentifier() or stem in sys.modules or find_spec(stem)
    return f"{STUDENT_MODULE}{'_' * (STUDENT_MODULE in sys.modules)}" if taken else stem


def _reject(file: str, line: int | None, message: str) -> NoReturn:
    error = ValueError(message)
    attach_finding(error, Finding("exception", message, file=file, line=line))
    raise error


def _line_of(name: str, tree: ast.Module) -> int | None:
    """Where the file last defines or assigns `name`, at any depth."""
    lines = [
        node.lineno
        for node in ast.walk(tree)
        if (isinstance(node, ast.FunctionDef) and node.name == name)
        or (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
    ]
    return max(lines, default=None)


def _find_entry(module: ModuleType, tree: ast.Module, request: Load) -> Callable[..., Any]:
    name = request.entry
    wanted = f"{name}({', '.join(request.parameters)})"
    solve, line = vars(module).get(name), _line_of(name, tree)
    if any(all(hasattr(solve, name) for name in marks) for marks in _KERNEL_MARKS):
        message = (
            f"{wanted} must be an ordinary Python function that launches your kernel, not the "
            "kernel itself. Give the kernel another name."
        )
        _reject(request.main, line, message)
    if not callable(solve):
        hint = _missing_entry_hint(module, name, line)
        _reject(request.main, line, f"The file must define {wanted}.{hint}")
    signature = inspect.signature(solve)
    try:
        signature.bind(*request.parameters)
    except TypeError:
        given = ", ".join(signature.parameters)
        _reject(request.main, line, f"The exercise calls {wanted}, but this is {name}({given}).")
    names = tuple(signature.parameters)[: len(request.parameters)]
    if names != request.parameters and sorted(names) == sorted(request.parameters):
        message = f"The exercise calls {wanted}, but here the order is {', '.join(names)}."
        _reject(request.main, line, message)
    return solve  # type: ignore[no-any-return]


def _missing_entry_hint(module: ModuleType, entry: str, line: int | None) -> str:
    if line:
        return " It has to be a function at the top level, outside any class, function or `if`."
    pattern = "sol.*" if entry == SOLVE else entry.replace("_", "")
    alike = (it for it in vars(module) if re.fullmatch(pattern, it.replace("_", ""), re.IGNORECASE))
    return next((f" Did you mean {name} to be it?" for name in alike), "")


def _language(module: ModuleType, tree: ast.Module, request: Load) -> str:
    """The language whose arrays `solve` gets: as `ARRAYS` says, or else by the imports."""
    imported = imported_modules(tree)
    if imported.isdisjoint(DEFAULT.modules):
        imported |= sys.modules.keys()  # A helper module's imports count too.
    texts = {name: text.decode(errors="replace") for name, text in request.files.items()}
    used = CUPY if imported & {*CUPY.modules} else DEFAULT
    used = TRITON if language_of(texts, request.main) is TRITON else used
    chosen = vars(module).get("ARRAYS", used.arrays)
    if not isinstance(chosen, str) or chosen not in BY_ARRAYS:
        choices = " or ".join(f'"{name}"' for name in BY_ARRAYS)
        _reject(request.main, _line_of("ARRAYS", tree), f"ARRAYS must be {choices}.")
    return BY_ARRAYS[chosen].name  # Not `chosen`, which may be the program's own subclass of str.
