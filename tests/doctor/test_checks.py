"""From what the probes found to a verdict and a remedy."""

import pytest

from warpgrade.doctor import software
from warpgrade.doctor.cards import check_cards, precisions
from warpgrade.doctor.checks import own_environment
from warpgrade.doctor.grading import check_folders, check_sandboxes
from warpgrade.doctor.probes import ProbeFailure
from warpgrade.doctor.probes.driver import Connections, Driver, Gpu, Links
from warpgrade.doctor.probes.toolkit import Compiled, Toolkit

TOOLKITS = {
    12: Toolkit((12, 9), (12, 9), "", ((5, 0), (7, 0), (8, 0), (12, 0))),
    13: Toolkit((13, 0), (13, 0), "", ((7, 5), (8, 0), (11, 0), (12, 0))),
}
INSTALLED = software.installed_versions()
CUDA_12 = {name: version for name, version in INSTALLED.items() if "cupy" not in name} | {
    "cuda-bindings": "12.9.11",
    "cupy-cuda12x": "14.3.0",
}
COMPILED = dict.fromkeys(("numba", "cupy"), Compiled(1000))


def cards(capability=(8, 0), cuda=(13, 0), series=12):
    gpus = tuple(Gpu("A100", f"GPU-{n}", 80 * 2**30, capability, 108, (1 - n,)) for n in range(2))
    connections = Connections("580.65", {"GPU-1": Links(4, 16, 12)})
    return list(check_cards(Driver(cuda, gpus), connections, TOOLKITS[series], series))


def test_each_card_has_its_memory_precisions_and_links():
    driver, first, second = cards()
    assert (driver.state, driver.detail) == ("ok", "580.65, for CUDA up to 13.0")
    assert "A100, 80.0 GiB, 108 SMs, compute capability 8.0" in first.detail
    assert first.detail.endswith("Links: direct access to GPU 1")
    assert second.detail.endswith("PCIe 4.0 x16, 12 NVLink links, direct access to GPU 0")


@pytest.mark.parametrize(
    "capability, tensor",
    [
        ((6, 1), "no tensor cores"),
        ((7, 5), "tensor cores: float16, int8"),
        ((8, 6), "tensor cores: float16, int8, bfloat16, tf32"),
        ((9, 0), "tensor cores: float16, int8, bfloat16, tf32, float64, fp8"),
        ((12, 0), "tensor cores: float16, int8, bfloat16, tf32, fp8, fp4"),
    ],
)
def test_precisions(capability, tensor):
    plain, _, found = precisions(capability).partition("; ")
    assert found == tensor
    assert ("bfloat16" in plain) == (capability >= (8, 0))


@pytest.mark.parametrize("cuda, series, release", [((11, 8), 12, 525), ((12, 9), 13, 580)])
def test_a_driver_older_than_the_packages(cuda, series, release):
    driver = cards(cuda=cuda, series=series)[0]
    assert driver.state == "problem"
    assert f"release {release}" in driver.detail
    assert driver.remedy


def test_any_driver_of_the_series_will_do():
    assert cards(cuda=(12, 0))[0].state == "ok"


@pytest.mark.parametrize(
    "capability, series, state, remedy",
    [
        ((7, 0), 13, "problem", own_environment()),
        ((11, 0), 12, "problem", "cu13"),
        ((3, 7), 12, "note", ""),
    ],
)
def test_a_card_that_the_toolkit_cannot_compile_for(capability, series, state, remedy):
    gpu = cards(capability, series=series)[1]
    assert gpu.state == state
    assert remedy in gpu.remedy


@pytest.mark.parametrize(
    "code, state, remedy",
    [
        ("CUDA_ERROR_NO_DEVICE", "note", "unset CUDA_VISIBLE_DEVICES"),
        ("CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "problem", "sudo reboot"),
        ("CUDA_ERROR_STUB_LIBRARY", "problem", "unset LD_LIBRARY_PATH"),
    ],
)
def test_a_driver_that_refuses(monkeypatch, code, state, remedy):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    failure = ProbeFailure(code, "cuInit")
    (check,) = check_cards(failure, failure, TOOLKITS[12], 12)
    assert (check.state, check.remedy) == (state, remedy)


@pytest.mark.parametrize(
    "change, name, remedy",
    [
        ({"numba": "0.61.0"}, "Numba", "'numba<0.69,>=0.68'"),
        ({"cuda-core": None}, "CUDA bindings", "cuda-core"),
        ({"cupy-cuda12x": None}, "CuPy", "'cupy-cuda12x<"),
        ({"cupy-cuda11x": "13.0.0"}, "CuPy", "cupy-cuda11x cupy-cuda12x && "),
        ({"cuda-bindings": "13.5.0"}, "CuPy", own_environment()),
        (
            {"cuda-bindings": "13.5.0", "cupy-cuda12x": None, "cupy-cuda13x": "14.2.0"},
            "CuPy",
            own_environment(),
        ),
        ({"cupy-cuda12x": None, "cupy": "13.6.0"}, "CuPy", own_environment()),
    ],
)
def test_packages_that_do_not_fit(change, name, remedy):
    versions = {key: version for key, version in (CUDA_12 | change).items() if version}
    (problem,) = [
        check for check in software.check_packages(versions, COMPILED) if check.state != "ok"
    ]
    assert problem.name == name
    assert remedy in problem.remedy


@pytest.mark.parametrize(
    "toolkit, remedy",
    [
        (TOOLKITS[13], "numba-cuda[cu12]"),
        (ProbeFailure("DynamicLibNotFoundError", "no libnvvm"), "numba-cuda[cu12]"),
        (Toolkit((12, 9), (12, 4), "", ()), "nvidia-nvjitlink-cu12>=12.9,<13"),
        (Toolkit((12, 8), (12, 8), "", ()), "nvidia-nvjitlink-cu12>=12.9,<13"),
    ],
)
def test_a_toolkit_that_does_not_fit(toolkit, remedy):
    check = software.check_toolkit(toolkit, CUDA_12)
    assert check.state == "problem"
    assert remedy in check.remedy


def test_cuda_core_is_not_upgraded_beyond_its_bindings():
    versions = CUDA_12 | {"cuda-bindings": "13.3.1", "cuda-core": "1.1.0"}
    remedies = {check.name: check.remedy for check in software.check_packages(versions, COMPILED)}
    assert remedies["CUDA bindings"].endswith("'cuda-bindings<14,>=13.5' 'cuda-core<1.4,>=1.2'")


def test_no_driver_is_only_a_note_in_an_older_bindings_words():
    failure = ProbeFailure("RuntimeError", "Failed to dlopen libcuda.so.1")
    assert [check.state for check in check_cards(failure, failure, TOOLKITS[13], 13)] == ["note"]


def test_no_docker_is_only_a_note(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    local, docker = check_sandboxes(has_card=False)
    assert (local.state, docker.state, docker.remedy) == ("ok", "note", "unset DOCKER_HOST")


@pytest.mark.docker
def test_dockers_image_is_looked_for(docker_sandbox, monkeypatch):
    assert list(check_sandboxes(has_card=False))[-1].state == "ok"
    monkeypatch.setenv("WARPGRADE_IMAGE", "warpgrade-never-built")
    assert list(check_sandboxes(has_card=False))[-1].remedy == "warpgrade image build"


def test_a_folder_that_cannot_be_written(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WARPGRADE_DATA", str(tmp_path / "file/data"))
    progress = list(check_folders())[-1]
    assert progress.state == "note"
    assert progress.remedy.startswith("export WARPGRADE_DATA=")
