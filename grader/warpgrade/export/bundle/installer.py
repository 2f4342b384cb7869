"""Warpgrade as a bundle carries it: this installation's code, and the versions of its packages."""

from pathlib import Path

from warpgrade.export.bundle.files import fill, write_zip
from warpgrade.languages import PACKAGE_FOLDERS
from warpgrade.paths import PACKAGE
from warpgrade.sandbox.docker.contents import PYTHON_VERSION, dependencies

COMPILERS = (*PACKAGE_FOLDERS, "cuda", "nvidia")
"""How the names of the packages start that forwarding does without: nearly all of the bytes."""

# `bundled` is the course in an installed wheel, with its hidden tests and solutions.
_LEFT_OUT = {"bundled", "__pycache__"}


def write_installer(folder: Path, *, forwards: bool) -> None:
    folder.mkdir()
    code = (
        path
        for path in PACKAGE.rglob("*")
        if path.is_file() and not _LEFT_OUT & set(path.relative_to(PACKAGE).parts)
    )
    with (folder / "warpgrade.zip").open("wb") as file:
        write_zip(file, PACKAGE.parent, code)
    # Exact versions, since another compiler makes other PTX, and so may give another score.
    pins = [
        f"{package.name}=={package.version}\n"
        for package in dependencies()
        if not (forwards and package.name.lower().startswith(COMPILERS))
    ]
    (folder / "requirements.txt").write_text("".join(pins))
    fill("installer/install.sh", folder / "install.sh", python=PYTHON_VERSION, forwards=forwards)
    fill("installer/run", folder / "run")
