"""The files that go into the image, copied from this installation so that no network is needed."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from warpgrade.sandbox.interface import SandboxError

PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"

Copies = Iterator[tuple[Path, str]]
"""Files of this machine, each with its path in the build's context."""

# Only the judge imports these, so the image leaves them out.
_JUDGE_ONLY = frozenset({"docker", "typer"})
_GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|util|pthread|resolv|anl))\.so")


def library_files() -> Copies:
    for distribution in dependencies():
        for file in distribution.files or ():
            source = Path(str(distribution.locate_file(file)))
            if not {"..", "__pycache__"} & set(file.parts) and source.is_file():
                yield source, f"lib/python{PYTHON_VERSION}/site-packages/{file}"


def interpreter_files() -> Copies:
    """The files of this Python, for a base image that lacks the same version."""
    program = Path(sys.executable).resolve()
    standard = Path(os.__file__).parent
    yield program, "python/bin/python"
    for folder, subfolders, names in os.walk(standard):
        unwanted = ("site-packages", "dist-packages", "__pycache__", "test", "config-")
        subfolders[:] = [name for name in subfolders if not name.startswith(unwanted)]
        for file in filter(Path.is_file, (Path(folder, name) for name in names)):
            yield file, f"python/{sys.platlibdir}/{standard.name}/{file.relative_to(standard)}"
    for library in _shared_libraries([program, *standard.glob("lib-dynload/*.so")]):
        yield library, f"python/lib/{library.name}"


def dependencies() -> list[metadata.Distribution]:
    """The installed packages that grading needs."""
    found: dict[str, metadata.Distribution] = {}
    waiting, seen = [("warpgrade", "")], set()
    while waiting:
        name, extra = wanted = waiting.pop()
        if wanted in seen or name in _JUDGE_ONLY:
            continue
        seen.add(wanted)
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError as error:
            raise SandboxError(
                f"The image is made of the installed packages, and {name} is not one. "
                "Install Warpgrade with pip or uv first."
            ) from error
        found[distribution.name] = distribution
        for need in map(Requirement, distribution.requires or ()):
            if need.marker is None or need.marker.evaluate({"extra": extra}):
                waiting += [(need.name.lower(), each) for each in ("", *need.extras)]
    return [found[name] for name in sorted(found) if name != "warpgrade"]


def _shared_libraries(programs: Iterable[Path]) -> list[Path]:
    """The libraries that `programs` load, except for glibc, which must come from the base image."""
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=False).stdout
    libraries = map(Path, re.findall(r"^\t(?:\S+ => )?(/.+) \(0x", listing, re.MULTILINE))
    return list({each.name: each for each in libraries if not _GLIBC.match(each.name)}.values())
