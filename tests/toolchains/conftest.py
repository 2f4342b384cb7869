"""Cheap copies of an installed toolchain, which a test may damage."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def copy_of(toolchain, folder):
    shutil.copytree(toolchain, folder, symlinks=True, copy_function=link_or_copy)


def replace_file(file, change):
    """The file is a link to the real toolchain's, so it must not be written to."""
    content, mode = file.read_bytes(), file.stat().st_mode
    file.unlink()
    file.write_bytes(change(content))
    file.chmod(mode)


def flip_start(content):
    return bytes(64) + content[64:]


def assert_no_score(result, words):
    assert (result.status, result.score) == ("error", None), result.to_json()
    assert words in result.error


@pytest.fixture
def folder(monkeypatch):
    """An empty folder for toolchains."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        monkeypatch.setenv("WARPGRADE_TOOLCHAINS", name)
        yield Path(name)
