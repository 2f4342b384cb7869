"""The probes over the forwarded driver, on a card if there is one, and with a broken driver."""

import subprocess
from pathlib import Path

import pytest

from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.doctor import benchmark, probes
from warpgrade.doctor.cards import check_cards
from warpgrade.doctor.probes import ProbeFailure, run_probe
from warpgrade.doctor.probes.driver import Connections, Links, read_driver, read_links
from warpgrade.doctor.probes.speed import Rate, time_copies, time_matmul
from warpgrade.doctor.probes.toolkit import load_toolkit

WITHOUT_CUBLAS = """
import runpy
from cuda import pathfinder

def load(name, load=pathfinder.load_nvidia_dynamic_lib):
    if name == "cublas":
        raise pathfinder.DynamicLibNotFoundError(name)
    return load(name)

pathfinder.load_nvidia_dynamic_lib = load
runpy.run_module("tests.doctor.forwarded_probes", run_name="__main__")
"""


@pytest.fixture
def forwarded(monkeypatch, pytestconfig):
    ensure_warm()
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.setattr(probes, "PROGRAM", ("-m", "tests.doctor.forwarded_probes"))


@pytest.fixture(params=["forwarded", pytest.param("real", marks=pytest.mark.gpu)])
def card(request):
    if request.param == "forwarded":
        request.getfixturevalue("forwarded")


def test_the_card_is_described_and_fits_the_toolkit(card):
    driver, toolkit = run_probe(read_driver), run_probe(load_toolkit)
    gpu = driver.gpus[0]
    assert gpu.memory_bytes >= 2**30
    assert gpu.compute_capability in toolkit.targets
    checks = list(check_cards(driver, ProbeFailure("", ""), toolkit, toolkit.nvrtc[0]))
    assert {check.state for check in checks} == {"ok"}
    assert gpu.name in checks[1].detail


def test_pinned_copies_beat_pageable_ones_and_the_card_beats_both(card):
    found = run_probe(time_copies, 16)
    assert 0 < found.pageable_up < found.pinned_up < found.on_device
    assert 0 < found.pageable_down < found.pinned_down < found.on_device


def test_the_benchmark_says_how_to_get_cublas_and_still_measures_copies(forwarded, monkeypatch):
    monkeypatch.setattr(probes, "PROGRAM", ("-c", WITHOUT_CUBLAS))
    monkeypatch.setattr(benchmark, "CPU_SIDE", 64)
    monkeypatch.setattr(benchmark, "SMALL_CARD_SIDE", 64)
    monkeypatch.setattr(benchmark, "COPY_MEBIBYTES", 1)
    cpu, card, pageable, pinned, on_card = benchmark.run_benchmark(
        run_probe(read_driver).gpus[0], 12
    )
    assert dict(cpu.figures)["tflops"] > 0
    assert (card.state, card.detail) == ("note", "Not measured: cuBLAS is not installed.")
    assert card.remedy.endswith("nvidia-cublas-cu12")
    assert [check.state for check in (pageable, pinned, on_card)] == ["ok"] * 3


@pytest.mark.parametrize(
    "program, code, words",
    [
        ("import ctypes; ctypes.string_at(0)", "crash", "Segmentation fault"),
        ("import sys; print('{'); sys.exit('API mismatch')", "crash", "API mismatch"),
        ("import time; time.sleep(60)", "hang", "no answer"),
    ],
)
def test_a_driver_that_takes_its_process_down_is_a_problem(monkeypatch, program, code, words):
    monkeypatch.setattr(probes, "PROGRAM", ("-c", program))
    monkeypatch.setattr(probes, "SECONDS", 0.3 if code == "hang" else 60)
    failure = run_probe(read_driver)
    (check,) = check_cards(failure, failure, failure, 12)
    assert (failure.code, check.state, check.remedy) == (code, "problem", "sudo reboot")
    assert words in check.detail


@pytest.fixture
def install_library(tmp_path, monkeypatch):
    """Compiles C into a library that the probes find before the driver's own."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))

    def install(name, source):
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / name]
        subprocess.run(command, input=source, text=True, check=True)

    return install


def test_a_driver_that_crashes_as_it_loads(install_library):
    source = "__attribute__((constructor)) void load(void) { __builtin_trap(); }"
    install_library("libcuda.so.1", source)
    assert run_probe(read_driver).code == "crash"


def test_links_are_read_from_nvml(install_library):
    install_library("libnvidia-ml.so.1", Path(__file__).with_name("stand_in_nvml.c").read_text())
    assert run_probe(read_links) == Connections("580.65.06", {"GPU-1": Links(4, 16, 2)})


@pytest.mark.gpu
def test_nvml_knows_the_card():
    connections = run_probe(read_links)
    assert int(connections.release.split(".")[0]) >= 525
    assert connections.by_uuid


@pytest.mark.gpu
def test_cublas_beats_the_cpu():
    on_card = run_probe(time_matmul, "card", "float32", 4096)
    if getattr(on_card, "code", "") == "NoCublas":
        pytest.skip("needs cuBLAS: `warpgrade doctor --benchmark` says how to get it")
    assert isinstance(on_card, Rate), on_card
    assert on_card.flops > run_probe(time_matmul, "cpu", "float32", 1024).flops
