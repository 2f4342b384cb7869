"""What is particular to the local sandbox."""

import subprocess
import sys
import sysconfig
from importlib.util import cache_from_source
from pathlib import Path

import pytest

from tests.sandbox.jobs import output_of, run
from warpgrade.sandbox import choose, environment
from warpgrade.sandbox.confine import libc, namespaces
from warpgrade.sandbox.confine.seccomp import architecture
from warpgrade.sandbox.local import LocalSandbox


@pytest.fixture
def library(open_folder, monkeypatch):
    """A folder of packages on the judge's path, as `pip install --target` makes."""
    (open_folder / "target/nvidia").mkdir(parents=True)
    monkeypatch.syspath_prepend(open_folder / "target")
    environment.library_folders.cache_clear()
    yield open_folder / "target"
    environment.library_folders.cache_clear()


def test_what_a_job_imports_has_bytecode_for_the_next(library):
    (library / "fresh.py").write_text("print('imported')")
    assert output_of(choose("local"), "import fresh") == "imported"
    assert Path(cache_from_source(library / "fresh.py")).is_file()


def test_a_job_cannot_have_other_files_compiled(library, open_folder):
    outside = open_folder / "outside.py"
    outside.write_text("answer = 42")
    source = f"""
        from importlib.machinery import SourceFileLoader
        for path in ("{outside}", "{library}/../outside.py"):
            SourceFileLoader("any", path).set_data("{open_folder}/planted.pyc", b"forged")
    """
    output_of(choose("local"), source)
    assert list(open_folder.rglob("*.pyc")) == []


def test_a_course_folder_on_the_judges_path_is_not_a_library(open_folder, monkeypatch):
    monkeypatch.syspath_prepend(open_folder)
    assert str(open_folder) not in environment.library_folders.__wrapped__()
    assert sysconfig.get_path("purelib") in environment.library_folders.__wrapped__()


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
def test_older_landlock_with_the_filter_still_guards_a_readable_file(version, tmp_path):
    file, scratch = tmp_path / "readable", tmp_path / "scratch"
    file.write_text("whole")
    scratch.mkdir()
    source = f"""if True:
        import contextlib, os
        from warpgrade.sandbox.confine import landlock, seccomp
        from warpgrade.sandbox.messages import Access

        landlock.version = lambda: {version}
        landlock.restrict_files(Access(readable=("{file}",)), "{scratch}")
        seccomp.restrict_system_calls(gpu=False)
        for flags in (os.O_RDONLY, os.O_WRONLY, os.O_ACCMODE):
            with contextlib.suppress(OSError):
                os.open("{file}", flags | os.O_TRUNC)
        with contextlib.suppress(OSError):
            os.truncate("{file}", 0)
        os.write(os.open("{scratch}/copy", os.O_CREAT | os.O_WRONLY), open("{file}", "rb").read())
    """
    subprocess.run([sys.executable, "-c", source], check=True)
    assert file.read_text() == (scratch / "copy").read_text() == "whole"


@pytest.mark.parametrize("refused", ["nr_inodes", "/proc/self/fd"])
def test_a_kernel_that_refuses_one_mount_has_no_usable_namespaces(monkeypatch, refused):
    """For example, gVisor had mount namespaces for years before its tmpfs took `nr_inodes`."""

    def call(function, *arguments, real=libc.call):
        if function == "mount" and refused in str(arguments):
            raise OSError("invalid argument")
        return real(function, *arguments)

    assert namespaces.available()
    monkeypatch.setattr(libc, "call", call)
    assert not namespaces.available()


def test_folders_too_deep_to_walk_quickly_pass_the_limit_on_scratch():
    source = "os.makedirs('deep/' * 100); time.sleep(60)"
    assert run(LocalSandbox(("landlock",)), source).cause == "disk"


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_no_system_call_has_two_entries(machine):
    table = architecture(machine)
    numbers = [*table.allowed.values(), *table.filtered.values()]
    assert len(set(numbers)) == len(numbers)
    assert {"openat", "clone", "kill", "socket"} <= table.filtered.keys()


def test_another_architecture_is_refused_by_name():
    with pytest.raises(OSError, match="not on riscv64"):
        architecture("riscv64")
