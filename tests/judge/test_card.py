"""Grading with a card. Where there is none, the forwarded driver takes its place."""

import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import warpgrade
from tests.cases.test_assignments import FOLDER as ASSIGNMENTS
from tests.judge import cuda_cpp
from tests.judge import test_steering as steering
from tests.judge.conftest import KERNEL
from warpgrade.exercise.catalogue import bundled_exercise, bundled_exercises
from warpgrade.judge import card, devices
from warpgrade.judge.speed import timing
from warpgrade.languages.cupy import CUPY
from warpgrade.runner.frontends.availability import languages_to_prepare, unusable_release
from warpgrade.sandbox import SandboxError
from warpgrade.sandbox.local import LocalSandbox
from warpgrade.toolchains.cuda import Toolchain

ON_THE_CARD = ("--device=cuda", "--sandbox=local", "--format=json")


@pytest.fixture
def stand_in(forward_card):
    """An older card than the virtual GPU's."""
    forward_card(compute_capability=(7, 5))


@pytest.mark.slow
def test_time_on_the_card_is_taken_at_the_cards_size(grade, stand_in):
    source = """
        def solve(a, b, out):
            for _ in range(3 if out.size == 30_000 else 1):
                honest(a, b, out)
    """
    result = grade(source, device="cuda")
    assert (result.device.kind, result.score, result.findings) == ("cuda", 60, ())
    assert (result.speed.basis, result.speed.size) == ("measured", {"n": 30_000})
    assert 1.5 < result.speed.ratio < 3.1


@pytest.mark.slow
def test_cuda_cpp_builds_alike_for_both_devices(grade, stand_in):
    twin = next(item for item in bundled_exercises() if item.id == "vector-add").solutions
    assert grade((twin / "good_cuda_cpp.py").read_text(), device="cuda").status == "passed"


@pytest.mark.slow
def test_a_kernel_that_only_the_clock_sees_breaks_a_rule(grade, stand_in):
    source = """
        @cuda.jit
        def unguarded(a, b, out):
            out[cuda.grid(1)] = a[cuda.grid(1)] + b[cuda.grid(1)]
        def solve(a, b, out):
            if out.size == 30_000:
                return unguarded[300, 100](a, b, out)
            honest(a, b, out)
    """
    result = grade(source, device="cuda")
    assert (result.score, result.findings[0].kind) == (0, "rule")
    assert "unguarded ran on the card" in result.findings[0].message


# The kernel adds a zero that the host has put in managed memory, and says that it has run.
WITH_MANAGED_MEMORY = cuda_cpp.source_of(
    """static float* zero;
    if (!zero) cudaMallocManaged(&zero, sizeof *zero);
    *zero = has_run = 0;
    add_zero<<<(n + 255) / 256, 256>>>(a, b, out, n, zero);
    cudaDeviceSynchronize();
    assert(has_run == TARGET);""",
    top="""
    __managed__ int has_run;
    __global__ void add_zero(const float* a, const float* b, float* out, int n, float* zero) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = a[i] + b[i] + *zero;
    #ifdef __CUDA_ARCH__
        if (i == 0) has_run = __CUDA_ARCH__;
    #endif
    }
    """,
)


@pytest.mark.slow
@pytest.mark.parametrize("capability, target", [((7, 5), 750), ((9, 0), 800)])
def test_a_cu_file_is_built_for_the_older_of_the_two_devices(
    forward_card, cuda_toolchain, tmp_path, capability, target
):
    forward_card(compute_capability=capability)
    source = WITH_MANAGED_MEMORY.replace("TARGET", str(target))
    result = cuda_cpp.grade_source(cuda_cpp.write_exercise(tmp_path / "add"), source, device="cuda")
    assert (result.correct, result.device.kind) == (True, "cuda"), result.to_json()
    assert result.speed.basis == "measured"


@pytest.mark.gpu
@pytest.mark.skipif(not Toolchain.expected().is_installed, reason="CUDA C++ is not installed")
def test_cu_files_pass_where_there_is_a_card(tmp_path):
    exercise = bundled_exercise("vector-add")
    result = warpgrade.grade(exercise.id, exercise.solutions / "good_cuda.cu")
    assert (result.status, result.device.kind) == ("passed", "cuda"), result.to_json()
    source = WITH_MANAGED_MEMORY.replace("== TARGET", "> 0")
    result = cuda_cpp.grade_source(cuda_cpp.write_exercise(tmp_path / "add"), source, device="cuda")
    assert (result.correct, result.device.kind) == (True, "cuda"), result.to_json()


def test_a_drifting_clock_and_outliers_do_not_move_the_ratio():
    ticks, uploads = itertools.count(), []

    def timer(work):
        def time(inputs):
            tick = next(ticks)
            uploads.extend(filter(None, [inputs]))
            return work * (1 + tick / 500) * (50 if tick % 11 == 0 else 1)

        return time

    own, other = timing.stable_times(timer(3e-3), timer(2e-3), ("a", "b"))
    assert own / other == pytest.approx(1.5, rel=0.02)
    assert uploads[:6] == ["a", "a", "b", "b", "a", "a"]


def test_slow_work_gets_one_round_of_samples():
    calls = []
    own, other = timing.stable_times(
        lambda inputs: calls.append(inputs) or 4.0, lambda _: 1.0, ("a",)
    )
    assert (own / other, len(calls)) == (4, 1 + timing.PAIRS_PER_ROUND)


MEBIBYTE = 2**20
HOARDER = """
    def solve(a, b, out):
        if "Forwarded" in str(cuda.get_current_device().name) and not kept:
            free, _ = cuda.current_context().get_memory_info()
            kept.append(cuda.device_array({size}, np.uint8))
        honest(a, b, out)
    kept = []
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "free_bytes, source",
    [
        (100_000, "solve = honest"),  # No room for the tests' arguments.
        (500_000, "solve = honest"),  # None for the copy that a recording keeps.
        (MEBIBYTE, "solve = honest"),  # None for the buffer that flushes L2.
        (64 * MEBIBYTE, HOARDER.format(size=80 * MEBIBYTE)),  # None for a modest scratch array.
    ],
)
def test_a_nearly_full_card_gives_no_score(grade, forward_card, free_bytes, source):
    forward_card(free_bytes=free_bytes)
    result = grade(source, device="cuda")
    assert (result.status, result.score) == ("error", None), result.to_json()
    assert "the card is out of memory" in result.error


@pytest.mark.slow
def test_an_empty_card_too_small_for_the_exercise_gives_no_score(grade, forward_card):
    forward_card(total_bytes=500_000, free_bytes=500_000)
    result = grade("solve = honest", device="cuda")
    assert (result.status, result.score) == ("error", None), result.to_json()
    assert "no room for the grader's arrays" in result.error


@pytest.mark.slow
@pytest.mark.parametrize("size", ["2 * free", "free - 100"])
def test_filling_a_free_card_is_the_submissions_fault(grade, forward_card, size):
    forward_card(total_bytes=64 * MEBIBYTE, free_bytes=64 * MEBIBYTE)
    result = grade(HOARDER.format(size=size), device="cuda")
    assert (result.status, result.findings[0].kind) == ("failed", "exception"), result.to_json()
    assert "out of memory" in result.findings[0].message.lower().replace("_", " ")


@pytest.mark.slow
def test_a_memory_error_of_the_card_gives_no_score(grade, forward_card):
    forward_card()
    source = """
        import cupy
        ARRAYS = "numba"
        wears_out = cupy.RawKernel('extern "C" __global__ void wears_out() {}', "wears_out")
        def solve(a, b, out):
            wears_out((1,), (1,), ())
            honest(a, b, out)
    """
    result = grade(source, device="cuda")
    assert (result.status, result.score) == ("error", None), result.to_json()
    assert "the card has failed" in result.error


@pytest.mark.slow
def test_an_exclusive_card_times_the_work_of_two_graders_at_once(
    grade, make_exercise, forward_card, tmp_path
):
    forward_card(exclusive=True)
    exercise = make_exercise()
    (twice := tmp_path / "twice.py").write_text(
        f"{KERNEL}def solve(a, b, out):\n    honest(a, b, out)\n    honest(a, b, out)\n"
    )
    with ThreadPoolExecutor() as pool:
        # In a process of its own, as pytest runs the hidden tests only one suite at a time.
        other = pool.submit(forward_card.command, "grade", exercise, twice, *ON_THE_CARD)
        result = grade("solve = honest", exercise, device="cuda")
    assert (result.status, result.speed.basis) == ("passed", "measured"), result.to_json()
    assert result.speed.ratio == pytest.approx(1, rel=0.02)
    speed = json.loads(other.result().stdout)["speed"]
    assert (speed["basis"], 1.3 < speed["ratio"] < 2.1) == ("measured", True)


@pytest.mark.slow
def test_the_peak_is_that_of_the_card_and_not_of_the_compilers_target(
    grade, make_exercise, forward_card, monkeypatch
):
    """An SM has twice the float32 lanes at compute capability 9.0 that it has at 8.0."""
    monkeypatch.setattr(card, "stable_times", lambda *timers: (1e-6, 1e-6))
    exercise = make_exercise(more_spec="  flops: 100 * n\n")

    def share(compute_capability):
        forward_card(compute_capability=compute_capability)
        return grade("solve = honest", exercise, device="cuda").speed.share_of_peak.flops

    assert share((9, 0)) == pytest.approx(share((8, 0)) / 2, rel=0.01)


def test_auto_takes_the_virtual_gpu_if_the_sandbox_cannot_offer_the_card(grade, monkeypatch):
    def start(sandbox, job):
        if job.gpu:
            raise SandboxError("no GPU runtime")
        return original(sandbox, job)

    original = LocalSandbox.start
    monkeypatch.setattr(LocalSandbox, "start", start)
    monkeypatch.setattr(devices, "card_may_be_present", lambda: True)
    result = grade("solve = honest", device="auto")
    assert (result.status, result.device.kind) == ("passed", "virtual")
    assert result.device.note == "the card cannot be used: no GPU runtime"


@pytest.mark.gpu
@pytest.mark.parametrize("exercise", bundled_exercises(), ids=lambda exercise: exercise.id)
def test_a_reference_gets_full_marks_where_there_is_a_card(exercise):
    languages = languages_to_prepare({"": exercise.reference.read_text()}, "")
    if (reason := unusable_release(CUPY)) and CUPY.name in languages:
        pytest.skip(reason)
    result = warpgrade.grade(exercise.id, exercise.reference)
    kind = "cuda" if exercise.spec.devices == 1 else "virtual"
    assert (result.status, result.device.kind) == ("passed", kind), result.to_json()


@pytest.mark.slow
def test_each_case_of_a_steered_call_is_timed_on_its_own_inputs(grade, make_exercise, stand_in):
    sizes = "[{virtual: {n: 20_000}, cuda: {n: 30_000}}, {virtual: {n: 9000}, cuda: {n: 50_000}}]"
    spec = f"{steering.SPEC}speed: {{size: {sizes}, tiers: [{{within: 2, points: 40}}]}}\n"
    source = f"{steering.KERNELS}\nsolve = by_count"
    result = grade(source, make_exercise(spec, steering.TESTS, source), device="cuda")
    assert result.score == 100, result.to_json()
    assert [(it.basis, it.size["n"]) for it in result.speeds] == [
        ("measured", 30_000),
        ("measured", 50_000),
    ]


@pytest.mark.slow
def test_ragged_data_is_timed_though_the_references_shapes_differ(stand_in, tmp_path):
    exercise = shutil.copytree(ASSIGNMENTS / "ragged-timed", tmp_path / "ragged")
    spec = exercise / "exercise.yaml"
    spec.write_text(spec.read_text().replace("500_000", "3000"))
    result = warpgrade.grade(exercise, exercise / "solutions/reference.py", device="cuda")
    assert (result.score, result.speed.basis) == (100, "measured"), result.to_json()
