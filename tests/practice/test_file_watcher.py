import os
import threading
import time
from pathlib import Path

import pytest

from warpgrade.practice import regrading
from warpgrade.practice.regrading import FileWatcher


@pytest.fixture
def file():
    Path("mine.py").write_text("one")
    return Path("mine.py")


def watching(path):
    watched = FileWatcher(path)
    watched.wait_until_settled()
    assert not watched.changed()
    return watched


def test_a_save_by_renaming_counts_even_with_the_same_size_and_time(file):
    watched, before = watching(file), file.stat()
    Path("draft").write_text("two")
    os.utime("draft", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("draft").replace(file)
    assert watched.changed()


@pytest.mark.parametrize("begin", [Path.unlink, lambda path: path.write_text("")])
def test_the_first_half_of_a_save_is_waited_out(file, begin, monkeypatch):
    monkeypatch.setattr(regrading, "EMPTY_SETTLE_SECONDS", 30)
    watched = watching(file)
    begin(file)
    threading.Timer(0.2, file.write_text, ["two"]).start()
    watched.wait_until_settled()
    assert file.read_text() == "two"
    assert not watched.changed()


def test_in_a_folder_only_source_files_count(file):
    watched = watching(Path())
    for name in (".mine.py.swp", "mine.py~", "notes.md"):
        Path(name).write_text("x")
    assert not watched.changed()
    Path("kernels.cu").write_text("x")
    assert watched.changed()


def test_only_a_save_interrupts(file):
    watched, interrupted = watching(file), threading.Event()
    with watched.interrupting(interrupted.set) as saved:
        time.sleep(0.1)
        assert not saved.is_set()
        file.write_text("three")
        assert interrupted.wait(30)
    assert saved.is_set()
