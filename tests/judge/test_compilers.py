"""The reference is run again when any compiler changes, and not otherwise."""

import os
import subprocess
import sys

import pytest

from warpgrade.judge import baseline
from warpgrade.judge.baseline import Baseline, BaselineCache
from warpgrade.sandbox.environment import TOOLKIT_VARIABLES

BASELINE = Baseline(("test_add",))
IS_CACHED = """
import pathlib, sys
from warpgrade.judge.baseline import BaselineCache
print(BaselineCache("exercise", pathlib.Path(sys.argv[1])).read() is not None)
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    for name in (*TOOLKIT_VARIABLES, "LD_LIBRARY_PATH"):
        monkeypatch.delenv(name, raising=False)
    return lambda: BaselineCache("exercise", tmp_path / "references")


@pytest.mark.parametrize(
    "package, still_cached",
    [
        *((name, False) for name in ("numpy", "llvmlite", "numba_cuda", "cupy_cuda13x")),
        *((f"nvidia_{name}", False) for name in ("nvvm", "cuda_nvrtc", "nvjitlink_cu12")),
        ("nvidia_cudnn_cu13", True),
    ],
)
def test_another_release_of_a_package(cache, tmp_path, package, still_cached):
    cache().write(BASELINE)
    for folder in ("nvidia", f"{package}-99.0.dist-info"):
        (tmp_path / "site" / folder).mkdir(parents=True)
    command = [sys.executable, "-c", IS_CACHED, tmp_path / "references"]
    said = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": tmp_path / "site"})
    assert said.decode().strip() == str(still_cached)


@pytest.mark.parametrize(
    "variable, named, file",
    [
        ("CUDA_HOME", "", "nvvm/lib64/libnvvm.so.4"),
        ("CUDA_PATH", "", "lib64/libnvJitLink.so.13"),
        ("CONDA_PREFIX", "", "lib/libnvrtc.so.13"),
        ("LD_LIBRARY_PATH", "targets/x86_64-linux/lib", "nvvm/libdevice/libdevice.10.bc"),
    ],
)
def test_a_toolkit_counts_where_no_wheel_comes_first(
    cache, tmp_path, monkeypatch, variable, named, file
):
    def survives_upgrade():
        library.write_bytes(b"old")
        cache().write(BASELINE)
        assert cache().read() == BASELINE
        library.write_bytes(b"newer")
        return cache().read() == BASELINE

    library = tmp_path / "toolkit" / file
    library.parent.mkdir(parents=True)
    monkeypatch.setenv(variable, str(tmp_path / "toolkit" / named))
    assert survives_upgrade()
    monkeypatch.setattr(baseline, "compiler_packages", dict)
    assert not survives_upgrade()


def test_another_python(cache, monkeypatch):
    cache().write(BASELINE)
    monkeypatch.setattr(sys.implementation, "cache_tag", "cpython-399")
    assert cache().read() is None


def test_another_setting_of_a_compiler(cache, monkeypatch):
    cache().write(BASELINE)
    monkeypatch.setenv("NUMBA_CUDA_DEBUGINFO", "1")
    assert cache().read() is None
