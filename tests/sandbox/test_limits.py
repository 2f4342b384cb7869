"""Each limit ends a job with its own cause, and honest use stays clear of it."""

import os
import signal
from pathlib import Path

import pytest

from tests.sandbox.jobs import assert_refused, output_of, run
from warpgrade.sandbox import Limits

MIB = 2**20
SMALL = Limits(memory_bytes=200 * MIB, processes=12, output_bytes=10_000, scratch_bytes=8 * MIB)

# Each is bounded, so that a sandbox that fails to stop it does the machine no harm.
EXCESSES = {
    "one large block": ("memory", "block = b'x' * 600 * 2**20"),
    "spread over children": (
        "memory",
        "for _ in range(3): os.fork()\nblock = b'x' * 60 * 2**20",
    ),
    "forks": ("processes", "for _ in range(7):\n try: os.fork()\n except OSError: pass"),
    "threads": (
        "processes",
        "import threading\n"
        "for _ in range(20): threading.Thread(target=time.sleep, args=[60]).start()",
    ),
    "prints": ("output", "for _ in range(10**6): print('again')"),
    "one large file": ("disk", "open('file', 'wb').write(bytes(20 * 2**20))"),
    "several files": ("disk", "for n in range(20): open(str(n), 'wb').write(bytes(2**20))"),
    "empty files": ("disk", "for n in range(6000): open(str(n), 'w')"),
    "deleted files": (
        "disk",
        "import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(20)]\n"
        "for file in files: attempt(lambda: file.write(bytes(2**20)))",
    ),
}


@pytest.mark.parametrize("name", EXCESSES)
def test_an_excess_is_stopped_and_named(any_sandbox, name):
    cause, source = EXCESSES[name]
    ending = run(any_sandbox, source + "\ntime.sleep(20)", limits=SMALL)
    assert ending.cause == cause, ending.output
    assert len(ending.output) <= SMALL.output_bytes


@pytest.mark.parametrize("name", ["one large block", "forks", "prints", "several files"])
def test_an_excess_after_a_sleep_is_stopped_too(sandbox, name):
    cause, source = EXCESSES[name]
    ending = run(sandbox, f"time.sleep(0.6)\n{source}\ntime.sleep(20)", limits=SMALL)
    assert ending.cause == cause, ending.output


def test_an_orphan_that_wakes_while_the_job_sleeps_is_measured(any_sandbox):
    source = """
        if os.fork() == 0:
            if os.fork():
                os._exit(0)
            time.sleep(0.3)
            block = b"x" * 600 * 2**20
        time.sleep(60)
    """
    assert run(any_sandbox, source, limits=SMALL).cause == "memory"


def test_memory_that_the_supervisor_could_not_see_is_refused(sandbox):
    assert_refused(
        sandbox,
        "__import__('mmap').mmap(-1, 4096)",
        "os.memfd_create('hoard')",
        "socket.socketpair()",
    )


def test_a_job_that_ignores_signals_runs_out_of_time(any_sandbox):
    source = "signal.signal(signal.SIGTERM, signal.SIG_IGN)\nwhile True: pass"
    assert run(any_sandbox, source, limits=Limits(seconds=0.5)).cause == "time"


def test_mapped_libraries_are_free(any_sandbox):
    source = """
        import importlib.util, mmap, pathlib
        package = pathlib.Path(importlib.util.find_spec("llvmlite").origin).parent
        file = next(package.glob("binding/libllvmlite*")).open("rb")
        how = (2**25, mmap.MAP_PRIVATE, mmap.PROT_READ)
        copies = [mmap.mmap(file.fileno(), *how) for _ in range(8)]
        print(sum(len(copy[::4096]) for copy in copies) * 4096 >> 20)
        time.sleep(0.3)
    """
    assert output_of(any_sandbox, source, limits=SMALL) == "256"


def test_files_outside_scratch_count_too_and_are_removed(sandbox):
    """Where a job cannot write there, it fills scratch instead."""
    stray = Path("/var/tmp", f"stray-{os.urandom(8).hex()}")
    source = f"""
        attempt(lambda: os.mkdir("{stray}") or os.chdir("{stray}"))
        for n in range(20):
            attempt(lambda: open(str(n), "wb").write(bytes(2**20)))
        time.sleep(60)
    """
    assert run(sandbox, source, limits=SMALL).cause == "disk"
    assert not stray.exists()


def test_untouched_address_space_is_free(any_sandbox):
    source = """
        import mmap
        NORESERVE = 0x4000
        space = mmap.mmap(-1, 2**38, mmap.MAP_PRIVATE | NORESERVE, mmap.PROT_READ | mmap.PROT_WRITE)
        space[2**37] = 1
        block = b"x" * 100 * 2**20
        time.sleep(0.3)
        print("done")
    """
    assert output_of(any_sandbox, source, limits=SMALL) == "done"


@pytest.mark.parametrize(
    ("source", "cause", "code"),
    [
        ("sys.exit(7)", "exit", 7),
        ("raise KeyError", "exit", 1),
        ("os.abort()", "signal", signal.SIGABRT),
        ("import ctypes; ctypes.string_at(8)", "signal", signal.SIGSEGV),
        ("os.kill(0, signal.SIGKILL)", "signal", signal.SIGKILL),
    ],
)
def test_an_ending_says_how(any_sandbox, source, cause, code):
    ending = run(any_sandbox, f"os.write(2, b'last \\xff words')\n{source}")
    assert (ending.cause, ending.code) == (cause, code)
    assert ending.output.startswith("last \ufffd words")
