"""What a card's driver needs of the sandboxes, tried with a stand-in for its library."""

import ctypes
import os
import subprocess
from pathlib import Path

import pytest

from tests.sandbox.jobs import assert_refused, outcomes, output_of, run
from warpgrade.sandbox import Job, SandboxError, choose, gpu
from warpgrade.sandbox.confine.seccomp import architecture
from warpgrade.sandbox.local import LocalSandbox

VIDEO = 44
FIRST, SECOND = (f"GPU-{4 * n}-{2 * n}-{2 * n}-{2 * n}-{6 * n}" for n in ("00", "01"))
START_DRIVER = "import ctypes; print(ctypes.CDLL('libcuda.so.1').cuInit(0))"

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root's jobs change their user")


@pytest.fixture(params=["namespaces+landlock+user", "landlock+user", "namespaces+user"])
def local(request):
    return LocalSandbox(tuple(request.param.split("+")))


@pytest.fixture
def install_driver(open_folder, monkeypatch):
    """Install a fake driver with no device nodes yet, as after a reboot."""
    (nodes := open_folder / "dev").mkdir()
    monkeypatch.setattr(gpu, "DEVICE_FOLDER", nodes)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def install(folder="lib64-nvidia", group=-1, mode=0o666, mig=False):
        (library := open_folder / folder / "libcuda.so.1").parent.mkdir()
        macros = [f'-DNODES="{nodes}"', f"-DGROUP={group}", f"-DMODE={mode}", f"-DMIG={mig:d}"]
        source = Path(__file__).with_name("stand_in_driver.c")
        subprocess.run(["cc", "-shared", "-fPIC", *macros, source, "-o", library], check=True)
        monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent))
        return library

    return install


def test_the_driver_starts_from_colabs_folder_after_a_reboot(local, install_driver):
    install_driver("lib64-nvidia")
    assert output_of(local, START_DRIVER, gpu=True) == "0"


def test_the_driver_may_be_a_link_to_another_folder(local, install_driver, monkeypatch):
    library = install_driver("store")
    (link := library.parents[1] / "links/libcuda.so.1").parent.mkdir()
    link.symlink_to(library)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(link.parent))
    assert output_of(local, START_DRIVER, gpu=True) == "0"


def test_a_job_with_no_card_sees_neither_the_driver_nor_its_nodes(local, install_driver):
    library = install_driver()
    assert gpu.start_driver().works
    assert_refused(local, f"open('{library}')", f"open('{gpu.DEVICE_FOLDER}/nvidiactl')")


@as_root
def test_nodes_that_a_group_owns_stay_open(local, install_driver):
    install_driver(group=VIDEO, mode=0o660)
    assert output_of(local, f"{START_DRIVER}, print(os.getgroups())", gpu=True) == f"0\n[{VIDEO}]"
    assert output_of(local, "print(os.getgroups())") == "[]"


@as_root
def test_nodes_for_root_alone_are_named(install_driver):
    install_driver(mode=0o600)
    with pytest.raises(SandboxError, match=r"may not open .*/nvidia-uvm.*`video`"):
        run(choose("local"), START_DRIVER, gpu=True)


def test_only_a_cards_job_may_make_the_drivers_system_calls():
    move_pages = architecture().filtered["move_pages"]
    calls = ("os.memfd_create('m')", "os.mkfifo('f')")
    assert outcomes(choose("local"), *calls, gpu=True) == dict.fromkeys(calls, "allowed")
    assert_refused(choose("local"), *calls)
    assert_refused(choose("local"), "os.mknod('zero', 0o20600, os.makedev(1, 5))", gpu=True)

    # A kernel with no NUMA lacks the call, so the answer to expect is the one outside.
    libc = ctypes.CDLL(None)
    source = f"import ctypes; print(ctypes.CDLL(None).syscall({move_pages}, %d, 0, 0, 0, 0, 0))"
    outside = str(libc.syscall(move_pages, 0, 0, 0, 0, 0, 0))
    assert output_of(choose("local"), source % 0, gpu=True) == outside
    assert output_of(choose("local"), source % os.getpid(), gpu=True) == "-1"
    assert output_of(choose("local"), source % 0) == "-1"


def test_a_card_is_looked_for_when_only_the_kernels_module_shows(install_driver, monkeypatch):
    monkeypatch.setattr(gpu, "KERNEL_MODULE", gpu.DEVICE_FOLDER / "absent")
    install_driver()
    assert not gpu.card_may_be_present()
    monkeypatch.setattr(gpu, "KERNEL_MODULE", gpu.DEVICE_FOLDER)
    with monkeypatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "7")
        assert not gpu.card_may_be_present()
    assert gpu.card_may_be_present()


@pytest.mark.parametrize(
    "visible, name", [(None, SECOND), ("1,0", FIRST), ("GPU-01", SECOND), ("7", "7"), ("", "-1")]
)
def test_a_job_gets_the_card_that_cuda_means(install_driver, monkeypatch, visible, name):
    install_driver()
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    source = "print(os.environ['CUDA_VISIBLE_DEVICES'])"
    assert output_of(choose("local"), source, gpu=True) == name


def test_an_instance_of_a_divided_card_keeps_its_own_name(install_driver):
    install_driver(mig=True)
    assert gpu.start_driver().name == "MIG-11111111-1111-1111-1111-111111111111"


def test_a_card_has_one_lock_under_any_name(install_driver, monkeypatch, tmp_path):
    install_driver()
    monkeypatch.setattr(gpu, "LOCK_FOLDER", tmp_path)
    for name in ("0", "GPU-01", SECOND):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", name)
        with gpu.card_lock():
            assert [file.name for file in tmp_path.iterdir()] == [f"warpgrade-card-{SECOND}.lock"]


@as_root
@pytest.mark.docker
def test_docker_is_asked_for_the_card_by_uuid_with_its_group(install_driver, docker_image):
    from warpgrade.sandbox.docker.containers import connect, container_settings

    install_driver(group=VIDEO, mode=0o660)
    with connect() as client:
        settings = container_settings(client, Job("module", {}, gpu=True), Path("/control"))
    (request,) = settings["host_config"]["DeviceRequests"]
    assert (request["DeviceIDs"], settings["host_config"]["GroupAdd"]) == ([SECOND], [str(VIDEO)])
    variables = settings["environment"]
    assert variables["NVIDIA_VISIBLE_DEVICES"] == variables["CUDA_VISIBLE_DEVICES"] == SECOND
