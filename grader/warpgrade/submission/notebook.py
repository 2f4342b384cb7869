"""A Jupyter notebook as a Python script, and the files that its cells write."""

import ast
import json
import re
import sys
from collections.abc import Iterable
from pathlib import PurePosixPath

from warpgrade.exercise.names import AnswerNames
from warpgrade.files import decode_text
from warpgrade.languages import LANGUAGES
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.triton import TRITON
from warpgrade.submission.sources import is_source, parse_python, reads_as_cpp, refuse

MAX_CODE_CHARACTERS = 2**20
MAX_MAGICS_IN_A_CELL = 100
MAX_JSON_ITEMS = 2**22
"""Each JSON item takes tens of bytes of memory to parse, however short it is in the file."""
_REPARSED_CHARACTERS = 2**20
"""A cell is parsed again after each magic. This bounds that work, so a long cell may have fewer."""

_Import = ast.Import | ast.ImportFrom
_AVAILABLE = {"numpy", "cuda", *sys.stdlib_module_names}.union(
    *(language.modules for language in LANGUAGES.values() if language is not TRITON)
)
_IMPORTS_TRITON = re.compile(r"^[ \t]*(?:from|import)[ \t]+triton\b", re.MULTILINE)
_PROVIDED_BY_JUPYTER = {"display", "get_ipython"}
_MAGICS_AROUND_PYTHON = ("time", "capture", "prun", "warpgrade")
_CUDA_MAGICS = ("cuda", "cu", "cuda_group_save")
"""Those of nvcc4jupyter. A cell is a whole program, unless an option names a file for it."""
_NAME_OPTION = re.compile(r"""\s(?:-n|--name)[ =]++["']?([^\s"']+)""")
_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)\n?")
_STARTS_AS_MAGIC = re.compile(r"^[ \t]*[!%]\w", re.MULTILINE)
_TIMED_STATEMENT = re.compile(r"(\s*)%time\s+(.*)")
_LINE_MAGIC = re.compile(r"(\s*)([%!?].*|\w+\s*=\s*[%!].*|[\w.]+\?\??\s*|(pip|conda|cd|ls)\b.*)")


def is_notebook(name: str, data: bytes) -> bool:
    return ".ipynb" in name.lower() or (data.lstrip().startswith(b"{") and b'"cells"' in data)


def sources_in(
    name: str, data: bytes, neighbours: Iterable[str], wanted: AnswerNames
) -> dict[str, str]:
    """The notebook as a script under its own name, and the files that its cells are or write."""
    files: dict[str, str] = {}
    programs: dict[str, str] = {}
    script = []
    for number, cell in _code_cells(name, data):
        magic = _CELL_MAGIC.match(cell)
        kind, options, body = (magic[1], magic[2], cell[magic.end() :]) if magic else ("", "", cell)
        is_code = not magic or kind in _MAGICS_AROUND_PYTHON
        if target := _file_written(kind, options):
            if is_source(target.name):
                path = str(PurePosixPath(name).parent / target)
                earlier = files.get(path, "") if {"-a", "--append"} & {*options.split()} else ""
                files[path] = f"{earlier}{body}\n"
        elif kind in _CUDA_MAGICS or (is_code and reads_as_cpp(body)):
            stem = PurePosixPath(name).with_suffix("")
            programs[f"{stem}-cell-{number}{CUDA.suffix}"] = f"{without_cell_magic(cell)}\n"
        elif is_code:
            script.append(f"# Cell {number}\n{_without_magics(body)}\n")
    # As in Python, a later cell's function replaces an earlier one's.
    answers = {it: path for path, text in programs.items() for it in wanted.defined_in_cpp(text)}
    files |= {path: programs[path] for path in answers.values() or programs}
    own = {part.partition(".")[0] for file in (*files, *neighbours) for part in file.split("/")}
    # Other notebooks import PyTorch only to ask about the GPU, or to check an answer.
    if any(map(_IMPORTS_TRITON.search, (*script, *files.values()))):
        own.update(TRITON.modules)
    return files | {name: _without_plotting("".join(script), _AVAILABLE | own, wanted)}


def _file_written(magic: str, options: str) -> PurePosixPath | None:
    if magic in ("writefile", "file") and (words := options.split()):
        target = PurePosixPath(words[-1].strip("\"'"))
    elif magic in _CUDA_MAGICS and (named := _NAME_OPTION.search(options)):
        target = PurePosixPath(named[1])
    else:
        return None
    return PurePosixPath(target.name) if target.is_absolute() or ".." in target.parts else target


def without_cell_magic(text: str) -> str:
    """Blank a first line such as `%%cuda`, so that the others keep their numbers in the cell."""
    magic = _CELL_MAGIC.match(text)
    return "\n" * magic[0].count("\n") + text[magic.end() :] if magic else text


def exported_script(text: str) -> str:
    """Remove the shell lines and magics that a notebook saved as a Python file may still have."""
    has_magics = len(text) <= MAX_CODE_CHARACTERS and _STARTS_AS_MAGIC.search(text)
    return _without_magics(text) if has_magics else text


def _code_cells(name: str, data: bytes) -> list[tuple[int, str]]:
    if not data.strip():
        refuse(f"{name} is empty. Was it saved before it was handed in?")
    if sum(map(data.count, (b",", b"[", b"{"))) > MAX_JSON_ITEMS:
        refuse(f"{name} has too many saved outputs to read. Clear them, and save it again.")
    try:
        cells = [
            (number, decode_text("".join(cell["source"]).encode(errors="replace")))
            for number, cell in enumerate(json.loads(decode_text(data))["cells"], start=1)
            if cell["cell_type"] == "code"
        ]
    except json.JSONDecodeError as error:
        refuse(f"{name} is a damaged notebook: line {error.lineno} is not JSON. Save it again.")
    except (KeyError, TypeError, ValueError, RecursionError):
        refuse(f"{name} is not a Jupyter notebook of version 4. Save it again.")
    if sum(len(cell) for _, cell in cells) > MAX_CODE_CHARACTERS:
        refuse(f"{name} holds more than {MAX_CODE_CHARACTERS >> 20} MiB of code.")
    return cells


def _without_magics(cell: str) -> str:
    """Disable magics, only on lines that Python rejects: a string or modulo may start with %."""
    lines = cell.split("\n")
    for _ in range(min(MAX_MAGICS_IN_A_CELL, _REPARSED_CHARACTERS // (len(cell) + 1) + 1)):
        number = parse_python("\n".join(lines))
        if not isinstance(number, int):
            break
        index = min(number, len(lines)) - 1
        if timed := _TIMED_STATEMENT.fullmatch(lines[index]):
            lines[index] = timed[1] + timed[2]
        elif magic := _LINE_MAGIC.fullmatch(lines[index]):
            last = index
            while lines[last].endswith("\\") and last + 1 < len(lines):
                last += 1
            whole = "".join(line.removesuffix("\\") for line in lines[index : last + 1])
            lines[index : last + 1] = [f"{magic[1]}pass  # {whole.strip()}"]
        else:
            break
    return "\n".join(lines)


def _without_plotting(script: str, available: set[str], wanted: AnswerNames) -> str:
    """Comment out statements that need an unavailable module, unless the answer does too."""
    tree = parse_python(script)
    if isinstance(tree, int):
        return script
    missing = set(_PROVIDED_BY_JUPYTER)
    dropped: set[int] = set()
    for statement in tree.body:
        used, bound = _names(statement)
        imports = [node for node in ast.walk(statement) if isinstance(node, _Import)]
        foreign = any(not _modules(node) <= available for node in imports)
        if isinstance(statement, ast.Try) or not (foreign or used & missing):
            missing -= bound
            continue
        missing |= bound
        decorators = getattr(statement, "decorator_list", [])
        first = min(node.lineno for node in (statement, *decorators))
        dropped.update(range(first - 1, statement.end_lineno or first))
    lines = (f"# {line}" if i in dropped else line for i, line in enumerate(script.split("\n")))
    return script if missing.intersection(wanted.names) else "\n".join(lines)


def _names(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """The global names that a statement reads, and those that it sets."""
    used: set[str] = set()
    bound: set[str] = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.alias):
            bound.add((node.asname or node.name).partition(".")[0])
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return used - bound, {statement.name}
    return used, bound


def _modules(statement: _Import) -> set[str]:
    if isinstance(statement, ast.ImportFrom):
        return {(statement.module or "").partition(".")[0]}
    return {item.name.partition(".")[0] for item in statement.names}
