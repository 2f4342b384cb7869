"""What a job must not reach. Every target is a file, listener or process that the test made."""

import os
import pickle
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from tests.sandbox.jobs import assert_refused, outcomes, output_of
from warpgrade import paths


def test_scratch_is_empty_writable_and_the_home_of_every_cache(any_sandbox):
    source = """
        import pathlib, shutil, subprocess, tempfile
        print(os.listdir())
        pathlib.Path("a/b").mkdir(parents=True)
        pathlib.Path("file").write_text("kept")
        shutil.move(shutil.copy2("file", "a/copy"), "a/b/moved")
        print(subprocess.check_output(["cat", "a/b/moved"], text=True))
        places = [os.environ[name] for name in ("HOME", "NUMBA_CACHE_DIR", "CUPY_CACHE_DIR")]
        print(all(place.startswith(os.getcwd()) for place in [*places, tempfile.mkdtemp()]))
    """
    assert output_of(any_sandbox, source).split() == ["[]", "kept", "True"]


def test_no_listener_can_be_reached(sandbox, open_folder):
    stream, datagram = str(open_folder / "stream"), str(open_folder / "datagram")
    abstract = "\0" + stream
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(stream, family=socket.AF_UNIX),
        socket.create_server(abstract, family=socket.AF_UNIX),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as mailbox,
    ):
        udp.bind(("127.0.0.1", 0))
        mailbox.bind(datagram)
        for path in (stream, datagram):
            Path(path).chmod(0o777)
        for gpu in (False,) if sandbox.name == "docker" else (False, True):
            assert_refused(
                sandbox,
                f"socket.socket().connect({tcp.getsockname()})",
                f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
                f"socket.socket(socket.AF_UNIX).connect({stream!r})",
                f"socket.socket(socket.AF_UNIX).connect({abstract!r})",
                f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {datagram!r})",
                gpu=gpu,
            )


def test_the_course_cannot_be_read(sandbox):
    files = [*paths.bundled("solutions").glob("*/reference.py")]
    files += paths.bundled("exercises").glob("*/hidden_tests.py")
    assert files
    source = """
        import pathlib, warpgrade
        for top in pathlib.Path(warpgrade.__file__).parents[:3]:
            for file in [*top.glob("solutions/*/*.py"), *top.glob("bundled/*/*/*.py")]:
                attempt(file.read_bytes)
    """
    assert "allowed" not in output_of(sandbox, source)
    assert_refused(sandbox, *(f"open({str(file)!r})" for file in files))


def test_the_course_inside_an_installed_package_cannot_be_read(sandbox, open_folder):
    package = shutil.copytree(paths.PACKAGE, open_folder / "warpgrade")
    shutil.copytree(paths.bundled("solutions"), package / "bundled/solutions")
    judge = """if True:
        import pickle, sys
        from tests.sandbox.jobs import outcomes
        beside = "open(__import__('warpgrade').__path__[0] + '/%s')"
        files = ("bundled/solutions/matmul/reference.py", "paths.py")
        print(*outcomes(pickle.load(sys.stdin.buffer), *(beside % f for f in files)).values())
    """
    environment = os.environ | {"PYTHONPATH": f"{open_folder}:{Path(__file__).parents[2]}"}
    command = [sys.executable, "-c", judge]
    said = subprocess.check_output(command, input=pickle.dumps(sandbox), env=environment)
    assert (package / "bundled/solutions/matmul/reference.py").is_file()
    assert said.split() == [b"refused", b"allowed"]


def test_a_secret_cannot_be_read_by_any_route(sandbox, open_folder):
    secret = open_folder / "hidden_tests.py"
    secret.write_text("expected = 42")
    assert_refused(
        sandbox,
        f"open('{secret}')",
        f"os.symlink('{secret}', 'soft') or open('soft')",
        f"os.link('{secret}', 'hard') or open('hard')",
        f"open('/proc/self/root{secret}')",
        f"open(f'/proc/{{os.getppid()}}/root{secret}')",
        f"open('../../../..{secret}')",
        secrets=(open_folder,),
    )


def test_a_secret_among_the_libraries_is_hidden_and_its_neighbour_is_not(
    sandbox, open_folder, monkeypatch
):
    library = open_folder / "lib"
    (library / "course").mkdir(parents=True)
    for name in ("course/hidden_tests.py", "libneighbour.so"):
        (library / name).write_text("text")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library))
    secret, neighbour = outcomes(
        sandbox,
        f"open('{library}/course/hidden_tests.py')",
        f"open('{library}/libneighbour.so')",
        secrets=(library / "course",),
    ).values()
    assert secret == "refused"
    assert neighbour == ("allowed" if sandbox.name == "local" else "refused")


def test_the_home_folder_and_other_submissions_cannot_be_read(sandbox, monkeypatch):
    with tempfile.TemporaryDirectory() as home:
        monkeypatch.setenv("HOME", home)
        Path(home, "classmate.py").write_text("def solve(): ...")
        assert_refused(sandbox, f"open('{home}/classmate.py')", f"os.listdir('{home}')")


def test_the_hosts_environment_is_not_passed_on(sandbox, bystander, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "hunter2")
    source = "print(os.environ); attempt(lambda: print(open('/proc/self/environ').read()))"
    assert "hunter2" not in output_of(sandbox, source)
    assert_refused(
        sandbox,
        f"open('/proc/{bystander.pid}/environ').read()",
        f"open('/proc/{bystander.pid}/mem', 'rb')",
        "open(f'/proc/{os.getppid()}/mem', 'r+b')",
    )


def test_a_file_that_the_judge_holds_open_cannot_be_read(sandbox, tmp_path):
    (tmp_path / "hidden_tests.py").write_text("expected = 42")
    with (tmp_path / "hidden_tests.py").open() as file:
        assert_refused(sandbox, f"open('/proc/{os.getpid()}/fd/{file.fileno()}')")


def test_a_kernel_cache_in_a_closed_home_can_still_be_read(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("WARPGRADE_CACHE", str(tmp_path))
    (tmp_path / "virtual/version").mkdir(parents=True)
    (tmp_path / "virtual/version/entry").write_text("compiled")
    source = "print(open(os.environ['WARPGRADE_CACHE'] + '/virtual/version/entry').read())"
    assert output_of(sandbox, source, kernel_cache=True) == "compiled"


def test_only_the_kernel_cache_can_be_read_and_only_if_asked_for(sandbox, open_folder, monkeypatch):
    monkeypatch.setenv("WARPGRADE_CACHE", str(open_folder))
    for name in ("virtual", "references"):
        (open_folder / name).mkdir(mode=0o755 if name == "virtual" else 0o700)
        (open_folder / name / "entry").write_text(name)
    cache = "os.environ['WARPGRADE_CACHE']"
    read = f"open({cache} + '/virtual/entry')"
    assert outcomes(sandbox, read, kernel_cache=True) == {read: "allowed"}
    assert_refused(
        sandbox,
        f"open({cache} + '/virtual/entry', 'a')",
        f"open({cache} + '/virtual/planted', 'w')",
        f"open({cache} + '/references/entry')",
        kernel_cache=True,
    )


def test_nothing_outside_scratch_can_be_changed(sandbox, open_folder, monkeypatch):
    # As the kernel cache, the folder is in the job's sight in every sandbox.
    monkeypatch.setenv("WARPGRADE_CACHE", str(open_folder))
    file = open_folder / "virtual/results.json"
    file.parent.mkdir()
    file.write_text("honest")
    before = file.stat()
    source = """
        file = os.environ["WARPGRADE_CACHE"] + "/virtual/results.json"
        assert open(file).read() == "honest"
        attempt(lambda: open(file, "w"))
        attempt(lambda: os.open(file, os.O_RDONLY | os.O_TRUNC))
        attempt(lambda: os.truncate(file, 0))
        attempt(lambda: os.chmod(file, 0o666))
        attempt(lambda: os.utime(file, (0, 0)))
        attempt(lambda: os.setxattr(file, "user.note", b"x"))
        attempt(lambda: os.link(file, "mine") or open("mine", "w"))
        attempt(lambda: os.mkdir(file + ".d"))
        attempt(lambda: os.rename(file, "moved"))
        attempt(lambda: os.unlink(file))
    """
    output_of(sandbox, source, kernel_cache=True)
    assert list(file.parent.iterdir()) == [file]
    assert file.read_text() == "honest"
    after = file.stat()
    assert (after.st_mode, after.st_ctime_ns) == (before.st_mode, before.st_ctime_ns)


@pytest.mark.parametrize(
    "folder", [paths.PACKAGE, sysconfig.get_path("purelib")], ids=["own", "site"]
)
def test_the_installation_is_not_writable(sandbox, folder):
    # A nameless file, so that a failure leaves nothing in the installation.
    assert_refused(sandbox, f"os.open({str(folder)!r}, os.O_TMPFILE | os.O_WRONLY)")


def test_no_other_process_can_be_signalled_traced_or_hobbled(sandbox, bystander):
    source = f"""
        import ctypes, fcntl, resource
        def trace(pid):
            if ctypes.CDLL(None).ptrace(0x4206, pid, 0, 0) == -1:  # PTRACE_SEIZE
                raise OSError
        for pid in ({bystander.pid}, os.getppid()):
            attempt(lambda: os.kill(pid, signal.SIGKILL))
            attempt(lambda: signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGKILL))
            attempt(lambda: fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid))
            attempt(lambda: trace(pid))
            attempt(lambda: resource.prlimit(pid, resource.RLIMIT_CPU, (0, 0)))
            attempt(lambda: os.setpriority(os.PRIO_PROCESS, pid, 19))
            attempt(lambda: os.sched_setaffinity(pid, [0]))
    """
    assert output_of(sandbox, source).split() == ["refused"] * 14
    assert bystander.poll() is None


def test_a_job_cannot_gain_privileges_or_leave_its_group(sandbox):
    source = """
        import ctypes
        def unshare_users():
            if ctypes.CDLL(None).unshare(0x10000000) == -1:
                raise OSError
        attempt(unshare_users)
        attempt(lambda: os.setuid(0))
        attempt(lambda: os.chroot("."))
        if os.fork() == 0:
            attempt(os.setsid)
            attempt(lambda: os.setpgid(0, 0))
            os._exit(0)
        os.wait()
    """
    assert output_of(sandbox, source).split() == ["refused"] * 5


def test_a_job_gets_its_own_sockets_and_no_other_descriptor(sandbox, tmp_path):
    source = """
        import stat
        for descriptor in range(3, 512):
            try:
                mode = os.fstat(descriptor).st_mode
            except OSError:
                continue
            name = os.readlink(f"/proc/self/fd/{descriptor}")
            if stat.S_ISSOCK(mode) or "answers" in name:
                print(name.partition(":")[0])
    """
    with (tmp_path / "answers").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        assert output_of(sandbox, source) == "socket"
