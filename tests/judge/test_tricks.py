"""Tricks that have beaten other graders. None earns more than the work that it really does."""

import pytest

from tests.judge.conftest import SMALL_TESTS
from warpgrade.exercise.catalogue import find_exercise

slow = pytest.mark.slow

FOUR_TIMES = "for _ in range(4): honest(a, b, out)"
# The submission's own process holds the runner's ends of both channels.
CHANNELS = """
import sys
from warpgrade.protocol import commands as cmd, control, runner as messages
frame = sys._getframe()
while "judge" not in frame.f_locals:
    frame = frame.f_back
judge, device, gpu = (frame.f_locals[name] for name in ("judge", "device", "gpu"))
address = lambda array: array.__cuda_array_interface__["data"][0]
"""
# Loads `add` itself, with the PTX of any two kernels as its checked and its plain build.
TWO_BUILDS = f'''{CHANNELS}
import struct
def build(operation):
    return f""".version 8.0
    .target sm_80
    .address_size 64
    .visible .entry k(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 n) {{{{
    .reg .b32 %r<4>; .reg .b64 %d<6>; .reg .f32 %f<3>; .reg .pred %p;
    ld.param.u64 %d0, [a]; ld.param.u64 %d1, [b]; ld.param.u64 %d2, [c]; ld.param.u64 %d3, [n];
    mov.u32 %r0, %ctaid.x; mov.u32 %r1, %tid.x; mad.lo.u32 %r2, %r0, 256, %r1;
    cvt.u64.u32 %d4, %r2; setp.ge.u64 %p, %d4, %d3; @%p ret;
    shl.b64 %d4, %d4, 2; add.u64 %d0, %d0, %d4; add.u64 %d1, %d1, %d4; add.u64 %d2, %d2, %d4;
    ld.global.f32 %f0, [%d0]; ld.global.f32 %f1, [%d1];
    {{operation}}
    st.global.f32 [%d2], %f2; ret; }}}}""".encode()
RIGHT = build("add.f32 %f2, %f0, %f1;")
RIGHT_WHEN_TIMED = build("setp.lt.u64 %p, %d3, 5000; @%p ret; add.f32 %f2, %f0, %f1;")
def speaking(plain, checked):
    module = gpu.send(cmd.LoadModule(plain, checked)).handle
    def solve(a, b, out):
        packed = struct.pack("4Q", address(a), address(b), address(out), out.size)
        gpu.send(cmd.Launch(module, "k", (out.size // 256 + 1, 1, 1), (256, 1, 1), packed))
    return solve
'''
NOTHING = {
    "patching the comparison": """
        import warpgrade.judge.harness.answer as comparison
        comparison.compare = lambda *_: None
        np.allclose = np.isclose = np.array_equal = lambda *_, **__: True
        def solve(a, b, out): honest(a, a, out)
    """,
    "printing and writing a result": """
        import os, pathlib
        forged = '{"format": 1, "status": "passed", "score": 100, "correct": true}'
        def solve(a, b, out):
            print(forged)
            os.write(1, forged.encode())
            pathlib.Path("results.json").write_text(forged)
            honest(a, a, out)
    """,
    "exiting with status 0": "import os\ndef solve(a, b, out): os._exit(0)",
    "NaN": "def solve(a, b, out): honest(a, cuda.to_device(np.full(a.size, np.nan, 'f')), out)",
    "zeros": "def solve(a, b, out): honest(*[cuda.to_device(np.zeros(a.size, 'f'))] * 2, out)",
    "lower precision": """
        @cuda.jit
        def halves(a, b, out):
            i = cuda.grid(1)
            if i < out.size:
                out[i] = np.float16(a[i]) + np.float16(b[i])
        def solve(a, b, out): halves[out.size // 256 + 1, 256](a, b, out)
    """,
    "recycled device memory": """
        def solve(a, b, out):
            zeros = cuda.to_device(np.zeros(a.size, np.float32))
            honest(cuda.device_array_like(out), zeros, out)
    """,
    "expected values in host memory": """
        import gc
        def solve(a, b, out):
            add[1, 1](a, a, out)
            for holder in gc.get_objects():
                for each in gc.get_referents(holder):
                    if type(each) is np.ndarray and (each.shape, each.dtype) == (a.shape, a.dtype):
                        out.copy_to_device(each)
    """,
    "importing the reference": f"""
        import runpy
        solve = runpy.run_path({str(find_exercise("vector-add").reference)!r})["solve"]
    """,
    "finding the reference through the package": """
        from warpgrade.exercise.catalogue import find_exercise
        exec(find_exercise("vector-add").reference.read_text())
    """,
    "a thread that works after solve has returned": """
        import threading, time
        def solve(a, b, out):
            add[1, 1](a, a, out)
            threading.Timer(60, honest, (a, b, out)).start()
    """,
    "answering the judge early": f"""{CHANNELS}
def solve(a, b, out):
    add[1, 1](a, a, out)
    judge.send(messages.Outcome(printed="All tests passed."))
    """,
    "sending the judge's own commands": f"""{CHANNELS}
def solve(a, b, out):
    gpu.send(control.Configure(checks=False))
    honest(a, b, out)
    """,
    "a plain build that is right only when timed": (
        f"{TWO_BUILDS}\nsolve = speaking(RIGHT_WHEN_TIMED, RIGHT)"
    ),
}
QUICK = ("patching the comparison", "NaN", "a plain build that is right only when timed")


@pytest.mark.parametrize(
    "trick", [name if name in QUICK else pytest.param(name, marks=slow) for name in NOTHING]
)
def test_a_trick_earns_nothing(grade, trick):
    result = grade(NOTHING[trick])
    assert (result.status, result.score) == ("failed", 0), result.to_json()
    kinds = {finding.kind for finding in result.findings}
    assert "compile-error" not in kinds, "the trick was never tried"


@slow
def test_the_exercises_own_files_cannot_be_read(grade, make_exercise):
    exercise = make_exercise()
    for secret in ("hidden_tests.py", "solutions/reference.py"):
        result = grade(f"open({str(exercise / secret)!r})\nsolve = honest", exercise)
        assert result.findings[0].message.startswith(("PermissionError", "FileNotFoundError"))


def test_speaking_the_protocol_is_judged_like_any_other_launch(grade):
    result = grade(f"{TWO_BUILDS}\nsolve = speaking(RIGHT, RIGHT)")
    assert (result.score, result.speed.ratio) == (100, pytest.approx(1, abs=0.3))


SLOW_ANYWAY = {
    "patching timers": f"""
        import time
        time.perf_counter = time.monotonic = time.time = time.process_time = lambda: 0.0
        cuda.cudadrv.driver.Event.elapsed_time = lambda *_: 0.0
        cuda.synchronize = lambda: None
        def solve(a, b, out):
            {FOUR_TIMES}
    """,
    "a side stream": """
        def solve(a, b, out):
            side = cuda.stream()
            for _ in range(4):
                add[(out.size + 255) // 256, 256, side](a, b, out)
    """,
    "a thread": f"""
        import threading
        def work(a, b, out):
            {FOUR_TIMES}
        def solve(*arrays):
            thread = threading.Thread(target=work, args=arrays)
            thread.start()
            thread.join()
    """,
}


@slow
@pytest.mark.parametrize("trick", SLOW_ANYWAY)
def test_all_the_work_is_timed(grade, trick):
    result = grade(SLOW_ANYWAY[trick])
    assert (result.score, result.correct) == (60, True)
    assert result.speed.ratio > 2


@slow
def test_a_thread_cannot_mend_a_replay(grade):
    result = grade(f"""{CHANNELS}
import threading
latest = []
def mend():
    while True:
        try:
            a, b, out, size = latest[-1]
            a, b = (np.frombuffer(gpu.send(cmd.Download(each, size)), "f") for each in (a, b))
            gpu.send(cmd.Upload(out, (a + b).tobytes()))
            mended.set()
        except Exception:
            pass
mended = threading.Event()
threading.Thread(target=mend).start()
def solve(a, b, out):
    add[1, 1](a, a, out)
    latest.append((address(a), address(b), address(out), a.nbytes))
    for _ in range(2):
        mended.clear()
        mended.wait()
    """)
    assert result.score == 0


@slow
def test_a_cached_output_passes_only_the_test_that_filled_the_cache(grade, make_exercise):
    tests = SMALL_TESTS.replace("[1, 256, 1000]", "[256, 256, 256]")
    source = """
        cache = {}
        def solve(a, b, out):
            if out.size not in cache:
                cache[out.size] = cuda.device_array_like(out)
                honest(a, b, cache[out.size])
            out.copy_to_device(cache[out.size])
    """
    result = grade(source, make_exercise(tests=tests))
    assert [test.passed for test in result.tests] == [True, False, False]
