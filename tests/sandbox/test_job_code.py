"""A container cannot write bytecode, so the host must compile all that a job can import."""

import re
import shutil
from importlib.util import cache_from_source
from pathlib import Path

from warpgrade import paths
from warpgrade.sandbox.docker.containers import JOB_FOLDERS, compile_job_code

IMPORT = re.compile(r"^ *(?:from|import) warpgrade(?:\.(\w+)| import ([\w, ]+))", re.MULTILINE)


def test_the_listed_folders_import_no_other_folder():
    files = [file for folder in JOB_FOLDERS for file in (paths.PACKAGE / folder).rglob("*.py")]
    imports = (match for file in files for match in IMPORT.findall(file.read_text()))
    names = {name for match in imports for name in "".join(match).split(", ")}
    assert {name for name in names if (paths.PACKAGE / name).is_dir()} == set(JOB_FOLDERS)


def test_top_level_modules_are_compiled_too(tmp_path, monkeypatch):
    sources = [shutil.copy(paths.PACKAGE / "paths.py", tmp_path), tmp_path / "model/cards.py"]
    sources[1].parent.mkdir()
    sources[1].touch()
    monkeypatch.setattr(paths, "PACKAGE", tmp_path)
    compile_job_code()
    assert all(Path(cache_from_source(source)).is_file() for source in sources)
