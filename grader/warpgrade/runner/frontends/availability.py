"""Which languages a program uses, and whether this machine can run them.

A host may bring its own library, too old or broken. That is not the program's fault, so it is a
`GraderError`. A program's own claim that a library is broken is never believed.
"""

import ast
import functools
import re
import subprocess
import sys
import warnings
from collections.abc import Collection, Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.findings import Fault
from warpgrade.languages import BY_ARRAYS, DEFAULT, LANGUAGES, LIBRARIES
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.cupy import CUPY
from warpgrade.languages.schema import Language
from warpgrade.languages.triton import TRITON
from warpgrade.sandbox.environment import child_environment
from warpgrade.toolchains.cuda import Toolchain
from warpgrade.toolchains.optional import INSTALLABLE, Installable
from warpgrade.toolchains.triton import Environment

BROKEN_STATUS = 3
"""The exit status of a trial compilation in a language that does not work."""

_MAX_PARSED_CHARACTERS = 2**18
"""A longer file would keep the judge busy. Its languages are loaded when it imports them."""
_IMPORTERS = ("import_module", "__import__")
_ADVICE = "Run `warpgrade doctor` to see what to do."


class CompilerFailed(Fault):
    """A C++ build that failed outside the student's files, so the toolchain may be broken."""


def is_cuda_program(main: str) -> bool:
    return main.lower().endswith(CUDA.suffix)


def language_of(files: Mapping[str, str], main: str) -> Language:
    """The language of a submission, as far as its text shows."""
    if is_cuda_program(main):
        return CUDA
    is_plain = not any(_mentions(files.values(), it) for it in (CUPY, TRITON))
    if is_plain or len(files[main]) > _MAX_PARSED_CHARACTERS:
        return DEFAULT
    tree = _parse(files[main])
    for value in map(_chosen_arrays, ast.walk(tree)):
        if isinstance(value, ast.Constant) and value.value in BY_ARRAYS:
            return BY_ARRAYS[str(value.value)]
    used = _languages_imported(files, main)
    if TRITON.name in used and (len(used) == 1 or _is_plainly_triton(tree)):
        return TRITON
    if sum(map(len, files.values())) > _MAX_PARSED_CHARACTERS:
        return DEFAULT
    sources = (
        files.values() if imported_modules(tree).isdisjoint(DEFAULT.modules) else [files[main]]
    )
    return CUPY if any(_uses(source, CUPY) for source in sources) else DEFAULT


def _languages_imported(files: Mapping[str, str], main: str) -> set[str]:
    """Those of `main` and of the files that it leads to. Others may be answers in any language."""
    reached, room = [main], _MAX_PARSED_CHARACTERS
    modules: set[str] = set()
    for name in reached:
        if (room := room - len(files[name])) < 0:
            break
        new = _modules_used(files[name]) - modules
        modules |= new
        reached += (it for it in files if it.removesuffix(".py").partition("/")[0] in new)
    return {name for name, language in LIBRARIES.items() if modules & {*language.modules}}


def _is_plainly_triton(main: ast.Module) -> bool:
    """PyTorch alone is not enough: it may only check the kernels of a helper module."""
    imported = imported_modules(main)
    return TRITON.hooked_module in imported and imported.isdisjoint(DEFAULT.modules + CUPY.modules)


def languages_to_prepare(files: Mapping[str, str], main: str) -> tuple[str, ...]:
    """The frontends that a runner should load before it gets these files.

    Loading CuPy can change which arrays `solve` gets, so it is named only if the main file imports
    it anyway. Raises `GraderError` if a compiler is not installed.
    """
    if is_cuda_program(main):
        Toolchain.installed()
        return (CUDA.name,)
    source, chosen = files.get(main, ""), []
    is_parsed = _mentions([source], CUPY) and len(source) <= _MAX_PARSED_CHARACTERS
    if is_parsed and imported_modules(_parse(source)).intersection(CUPY.modules):
        chosen.append(CUPY.name)
    if main in files and language_of(files, main) is TRITON:
        Environment.installed()
        chosen.append(TRITON.name)
    if not chosen or _mentions(files.values(), DEFAULT):
        chosen.append(DEFAULT.name)
    return tuple(chosen)


def toolchains_of(files: Mapping[str, str], main: str) -> list[Installable]:
    """Those that a submission needs, as far as its text shows."""
    if is_cuda_program(main):
        return [INSTALLABLE[CUDA.name]]
    sources = [text for text in files.values() if len(text) <= _MAX_PARSED_CHARACTERS]
    return [
        it
        for it in INSTALLABLE.values()
        if any(_mentions([text], it.language) and _uses(text, it.language) for text in sources)
    ]


def imported_modules(tree: ast.Module) -> set[str]:
    """The top-level modules that a file's import statements name, at any depth."""
    modules: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            modules.append(node.module or "")
    return {module.partition(".")[0] for module in modules}


def require_usable_languages(sources: Collection[str]) -> None:
    """Called before a program runs, since it might catch the failed import and carry on."""
    for language in LANGUAGES.values():
        reason = unusable_release(language)
        if reason and any(_uses(source, language) for source in sources):
            raise GraderError(f"{reason} {_ADVICE}")


def failed_import(error: BaseException | None) -> str | None:
    """The language that could not be imported, or may not compile, going by `error`."""
    if isinstance(error, CompilerFailed):
        return CUDA.name
    if not isinstance(error, ImportError) or error.name in sys.modules:
        return None
    return next((it.name for it in LANGUAGES.values() if error.name in it.modules), None)


def require_working_language(name: str | None) -> None:
    """After a program has failed to import a language, try it in a process with no program."""
    if name in LANGUAGES:
        _try_language(name)


@functools.cache
def _try_language(name: str) -> None:
    if name == TRITON.name:
        Environment.installed()
    if reason := unusable_release(LANGUAGES[name]):
        raise GraderError(f"{reason} {_ADVICE}")
    command = [sys.executable, "-P", "-m", "warpgrade.runner.preload", name]
    trial = subprocess.run(command, capture_output=True, check=False, env=child_environment())
    # No other ending counts, since a program could cause one by using up the machine's memory.
    if trial.returncode == BROKEN_STATUS:
        title, output = LANGUAGES[name].title, trial.stdout.decode(errors="replace").strip()
        raise GraderError(f"{title} does not work on this machine: {output.rstrip('.')}. {_ADVICE}")


def unusable_release(language: Language) -> str | None:
    """Why the installed release is too old, if it is. The library is not imported."""
    if (oldest := language.packages.oldest_release) is None:
        return None
    spec = find_spec(language.modules[0])
    file = Path(spec.origin).with_name("_version.py") if spec and spec.origin else None
    found = re.search(r"(\d+)\.(\d+)", file.read_text()) if file and file.exists() else None
    if found and (int(found[1]), int(found[2])) >= oldest:
        return None
    installed = f"{found[0]} is installed" if found else "is not installed"
    needed = f"{oldest[0]}.{oldest[1]} or later"
    return f"{language.title} {installed}, and programs that use it need {needed}."


def _mentions(sources: Iterable[str], language: Language) -> bool:
    return any(module in source for source in sources for module in language.modules)


def _uses(source: str, language: Language) -> bool:
    return not _modules_used(source).isdisjoint(language.modules)


def _modules_used(source: str) -> set[str]:
    tree = _parse(source)
    values = (_module_named(node) for node in ast.walk(tree))
    named = {str(it.value).partition(".")[0] for it in values if isinstance(it, ast.Constant)}
    return imported_modules(tree) | named


def _module_named(node: ast.AST) -> ast.expr | None:
    """The value in `ARRAYS = value`, `import_module(value)` or `__import__(value)`."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [first, *_]) if name in _IMPORTERS:
            return first
    return _chosen_arrays(node)


def _chosen_arrays(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Assign([ast.Name("ARRAYS")]) | ast.AnnAssign(ast.Name("ARRAYS")):
            return node.value
    return None


def _parse(source: str) -> ast.Module:
    """A file that Python cannot read imports nothing. The runner reports its error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
