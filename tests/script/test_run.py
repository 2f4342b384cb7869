import json
import signal
import subprocess
import sys
import textwrap

import pytest

from warpgrade.model.cards import card_names, load_card
from warpgrade.sandbox.gpu import card_may_be_present

RUN = [sys.executable, "-m", "warpgrade", "run"]


@pytest.fixture
def run(tmp_path):
    def run(source, *before, after=(), **options):
        (tmp_path / "mine.py").write_text(textwrap.dedent(source))
        command = [*RUN, "--report", "report.json", *before, "mine.py", *after]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        report = tmp_path / "report.json"
        return ran, json.loads(report.read_text() or "null") if report.exists() else None

    return run


def test_arguments_input_and_output_pass_through(run, tmp_path):
    (tmp_path / "beside.py").write_text("WORD = 'beside'")
    source = "import sys, beside\nprint(__name__, sys.argv, input(), beside.WORD)\nsys.exit(0)"
    ran, report = run(source, after=["--profile", "--help", "--", "-x"], input="typed\n")
    assert ran.stdout == "__main__ ['mine.py', '--profile', '--help', '--', '-x'] typed beside\n"
    assert (ran.returncode, report["format"], report["findings"]) == (0, 1, [])


@pytest.mark.parametrize(
    ("source", "kind"), [("\nimport sys; sys.exit(4)", "exception"), ("\n1 +", "compile-error")]
)
def test_a_script_that_fails_by_itself_exits_1(run, source, kind):
    ran, report = run(source)
    assert ran.returncode == 1
    assert [(each["kind"], each["line"]) for each in report["findings"]] == [(kind, 2)]
    assert "Traceback" not in ran.stderr


def test_repeats_fold_and_the_symptom_is_left_out(run):
    ran, report = run("""
        from numba import cuda
        @cuda.jit
        def spill(a):
            a[cuda.grid(1)] = 1
        for _ in range(3):
            spill[1, 5](cuda.device_array(4))
        assert False
    """)
    (finding,) = report["findings"]
    assert (ran.returncode, finding["kind"], finding["line"]) == (1, "out-of-bounds", 5)
    assert [launch["kernel"] for launch in report["launches"]] == ["spill"] * 3
    assert "a[cuda.grid(1)] = 1" in ran.stderr
    assert "Warning" not in ran.stderr


def test_profile_counts_launches_and_marks_what_ran_on_the_host(run):
    source = """
        import cupy as cp, numpy as np
        cp.random.seed(1)
        a = cp.random.rand(8, 8, dtype=cp.float32)
        b = cp.random.default_rng(2).standard_normal((8, 8), dtype=cp.float32)
        doubled = a * 2
        np.testing.assert_allclose((a @ b).get(), a.get() @ b.get(), rtol=1e-5)
        assert (cp.argsort(a).get() == a.get().argsort()).all() and a.dtype == cp.float32
        expected = np.sort(a.get())
        a.sort()
        assert (a.get() == expected).all()
    """
    ran, report = run(source, "--profile")
    assert ran.returncode == 0, ran.stderr
    first = report["launches"][0]
    assert first["modelled_seconds"] > 0
    assert first["counters"]["sectors_per_request"] == 4
    assert {"routine": "the @ operator", "file": "mine.py", "line": 7} in report["not_profiled"]
    assert "modelled" in ran.stderr
    assert "not profiled" in ran.stderr


def test_ctrl_c_ends_a_kernel_that_is_running(tmp_path):
    source = """
        from numba import cuda
        @cuda.jit("void(int64[:])")
        def spin(a):
            for _ in range(10**6):
                cuda.atomic.add(a, 0, 1)
        a = cuda.to_device([0])
        print("launching", flush=True)
        try:
            spin[10**5, 32](a)
        except Exception:
            pass
    """
    (tmp_path / "mine.py").write_text(textwrap.dedent(source))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A background job, such as pytest in CI, may inherit an ignored SIGINT.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*RUN, "mine.py"], cwd=tmp_path, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "launching\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
        assert "interrupted" in process.stderr.read()


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent.py"],
        ["--profile", "--device", "cuda", "mine.py"],
        ["--report", "no/such/folder.json", "mine.py"],
        ["--report", "mine.py", "mine.py"],
    ],
)
def test_a_wrong_command_exits_2_and_runs_nothing(tmp_path, arguments):
    (tmp_path / "mine.py").write_text("print('ran')")
    ran = subprocess.run([*RUN, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert (tmp_path / "mine.py").read_text() == "print('ran')"


def test_the_card_is_used_if_there_is_one_and_is_otherwise_exit_3(run):
    ran, _ = run("print('ran')", "--device", "cuda")
    assert (ran.returncode, ran.stdout) == ((0, "ran\n") if card_may_be_present() else (3, ""))


def test_only_the_programs_own_events_make_launches_timed(run):
    _, report = run("""
        import cupy, numpy
        a = cupy.asarray(numpy.ones(100)) + 1
        cupy.cuda.Event().record()
        a += 1
    """)
    assert ["modelled_seconds" in launch for launch in report["launches"]] == [False, True]


def test_the_card_sets_the_device_the_profile_and_the_events(run):
    source = """
        import numpy as np
        from numba import cuda
        @cuda.jit
        def double(a):
            a[cuda.grid(1)] *= 2
        a, start, end = cuda.to_device(np.ones(2**20, np.float32)), cuda.event(), cuda.event()
        start.record()
        double[2**12, 2**8](a)
        end.record()
        end.synchronize()
        gpu = cuda.get_current_device()
        print(gpu.name, gpu.MAX_THREADS_PER_MULTIPROCESSOR, start.elapsed_time(end), sep=";")
    """
    for options, name in (((), "a100"), (("--card", "t4"), "t4")):
        ran, report = run(source, "--profile", *options)
        title, threads, milliseconds = ran.stdout.split(";")
        card, seconds = load_card(name), report["launches"][0]["modelled_seconds"]
        assert card.name in title
        assert int(threads) == card.threads_per_sm
        assert seconds == pytest.approx(2**23 / card.dram_bytes_per_second, rel=0.3)
        assert float(milliseconds) / 1000 == pytest.approx(seconds, rel=0.05)


def test_a_card_that_cannot_be_modelled_is_a_usage_error(run):
    unknown, _ = run("print('ran')", "--card", "v100")
    assert (unknown.returncode, unknown.stdout) == (2, "")
    assert all(name in unknown.stderr for name in card_names())
    real, _ = run("print('ran')", "--card", "h100", "--device", "cuda")
    assert (real.returncode, real.stdout) == (2, "")
    assert "--card" in real.stderr
