"""`warpgrade install triton`, with the real pip, from a local index of tiny wheels."""

import functools
import http.server
import os
import platform
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from warpgrade.errors import GraderError
from warpgrade.toolchains.triton import TORCH_VERSION, TRITON_VERSION, Environment
from warpgrade.toolchains.triton import install as installer

pytestmark = pytest.mark.slow


class Index:
    """Serves `/usual`, which pip is set to use, and `/cpu`."""

    def __init__(self, folder):
        self.folder, self.fetched = folder, []
        fetched = self.fetched

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                if self.path.endswith(".whl"):
                    fetched.append(self.path.split("/")[2])

        handler = functools.partial(Handler, directory=folder)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def add(self, index, pin, files):
        project, version = pin.split("==")
        stem = f"{project.replace('-', '_')}-{version}"
        path = self.folder / index / project / f"{stem}-py3-none-any.whl"
        path.parent.mkdir(parents=True, exist_ok=True)
        records = {
            "METADATA": f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        with zipfile.ZipFile(path, "w") as wheel:
            for name, text in records.items():
                wheel.writestr(f"{stem}.dist-info/{name}", text)
            for name, text in files.items():
                wheel.writestr(name, text)
        return path

    def add_torch(self, index, source):
        version = TORCH_VERSION + ("+cpu" if index == "cpu" else "")
        return self.add(
            index, f"torch=={version}", {"torch/__init__.py": source, "torch/lib/x": ""}
        )

    def add_triton(self):
        files = {"triton/__init__.py": "", "triton/_C/libproton.so": ""}
        return self.add("usual", f"triton=={TRITON_VERSION}", files)


@pytest.fixture
def index(tmp_path, monkeypatch):
    index = Index(tmp_path / "index")
    for pin in installer.DEPENDENCIES:
        index.add("usual", pin, {})
    runtime = {"nvidia/cu13/lib/libcudart.so.13": "", "nvidia/cu13/include/cuda.h": ""}
    index.add("usual", installer.CUDA_RUNTIME, runtime)
    index.add_torch("usual", "BUILD = 'usual'")
    index.add_triton()
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}/usual")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(installer.INDEX_VARIABLE, f"{index.url}/cpu")
    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(tmp_path / "toolchains"))
    threading.Thread(target=index.server.serve_forever, daemon=True).start()
    yield index
    index.server.shutdown()
    index.server.server_close()


def install():
    return installer.install(lambda _: None)


def run_command(**variables):
    command = [sys.executable, "-m", "warpgrade", "install", "triton"]
    environment = os.environ | variables
    return subprocess.run(command, capture_output=True, text=True, env=environment, umask=0o077)


def test_two_at_once_fetch_the_cpu_build_once_for_any_user_to_read(index, tmp_path):
    index.add_torch("cpu", "BUILD = 'cpu'")
    variables = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPYCACHEPREFIX": str(tmp_path / "elsewhere")}
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: run_command(**variables), range(2)))
    assert [run.returncode for run in runs] == [0, 0], runs
    said = "".join(run.stderr for run in runs)
    assert said.index("about 200 MB") < said.index("+cpu")
    assert (index.fetched.count("torch"), index.fetched.count("nvidia-cuda-runtime")) == (1, 0)

    environment = Environment.installed()
    assert "cpu" in (environment.packages / "torch/__init__.py").read_text()
    assert list(environment.packages.glob("torch/__pycache__/*.pyc"))
    assert not (environment.packages / "triton/_C/libproton.so").exists()
    assert all(it.stat().st_mode & 0o004 for it in (environment.root, *environment.root.rglob("*")))


def test_without_the_cpu_build_it_takes_the_usual_one_and_removes_only_older_releases(index):
    root = Environment.expected().root
    ours, theirs = f"triton-{sys.implementation.cache_tag}", "triton-cpython-39-0123456789"
    for name in (f"{ours}-0123456789", f"{ours}-0123456789.wheels", f"{ours}-mine", theirs):
        (root.parent / name).mkdir(parents=True)
    packages = install().packages
    assert "usual" in (packages / "torch/__init__.py").read_text()
    assert (packages / "torch/lib/libcudart.so.13").exists()
    assert not list(packages.glob("nvidia*"))
    left = {it.name for it in root.parent.iterdir()}
    assert left == {root.name, "triton.lock", f"{ours}-mine", theirs}


def test_it_resumes_after_a_failed_download_and_repairs_damage(index):
    index.add_triton().unlink()
    with pytest.raises(GraderError, match="pip could not fetch"):
        install()
    assert not Environment.expected().is_installed
    index.add_triton()
    source = install().packages / "torch/__init__.py"
    # Bytecode that `python -O` adds is no damage.
    (source.parent / "__pycache__/__init__.opt-1.pyc").touch()
    install()
    assert index.fetched.count("torch") == 1

    source.write_text(source.read_text().upper())
    install()
    assert "usual" in source.read_text()


def test_a_damaged_wheel_is_fetched_again(index):
    wheel = index.add_torch("cpu", "BUILD = 'cpu'")
    wheel.write_bytes(wheel.read_bytes().replace(b"BUILD", b"BUILT"))
    with pytest.raises(GraderError, match="is damaged"):
        install()
    index.add_torch("cpu", "BUILD = 'cpu'")
    assert install().is_installed


def test_what_does_not_load_is_not_installed(index):
    index.add_torch("cpu", "raise ImportError('libz.so.1: no such file')")
    done = run_command()
    assert (done.returncode, "libz.so.1: no such file" in done.stderr) == (3, True), done.stderr
    assert not Environment.expected().is_installed


def test_a_host_without_pyelftools_is_told_before_any_download(index, monkeypatch):
    monkeypatch.setitem(sys.modules, "elftools", None)
    with pytest.raises(GraderError, match="needs the package pyelftools"):
        install()
    assert not index.fetched


@pytest.mark.parametrize(
    "question, answer",
    [("machine", "ppc64le"), ("libc_ver", ("musl", "1.2")), ("libc_ver", ("glibc", "2.17"))],
)
def test_another_platform_is_refused_before_any_download(index, monkeypatch, question, answer):
    monkeypatch.setattr(platform, question, lambda: answer)
    with pytest.raises(GraderError, match="needs Linux on x86-64 or 64-bit Arm"):
        install()
    assert not index.fetched
