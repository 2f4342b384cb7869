"""Triton in grading: the autotuner, a spec's `requires`, time limits and the card."""

import pytest

from tests.judge.conftest import SMALL_SPEC, SMALL_TESTS
from tests.judge.triton_sources import grade_triton, one_test_each
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge import rules
from warpgrade.judge.session import connection, program
from warpgrade.languages import CUDA_CPP
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.triton import TRITON
from warpgrade.protocol.ledger import Entry
from warpgrade.report.wording import explain_part

pytestmark = pytest.mark.usefixtures("triton_environment")
slow = pytest.mark.slow

NO_SPEED = SMALL_SPEC.partition("speed:")[0]
WITH_BUDGETS = """\
budgets:
  - {counter: launches, max: 1, points: 1}
  - {counter: allocations, max: 0, points: 1}
  - {counter: peak_device_bytes, max: 240_000, points: 1}
  - {counter: global_atomics, max: 20_000, points: 1}
"""
ACCUMULATE = """
@triton.jit
def accumulate(a, b, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.load(a + i, mask=i < n) + tl.load(b + i, mask=i < n)
    tl.atomic_add(out + i, total, mask=i < n, sem="relaxed")
"""


@pytest.mark.parametrize("option", ["restore_value", pytest.param("reset_to_zero", marks=slow)])
def test_trials_count_against_no_budget(make_exercise, option):
    spec = SMALL_SPEC.replace("role: output", "role: zeroed").replace("1.5", "9")
    exercise = make_exercise(spec, more_spec=WITH_BUDGETS)
    result = grade_triton(exercise, f"{ACCUMULATE}\nsolve = tuned(accumulate, {option}=['out'])")
    assert result.status == "passed", result.to_json()
    assert [budget.value for budget in result.budgets] == [1, 0, 240_000, 20_000]


@slow
def test_the_autotuner_picks_the_least_modelled_time_in_any_order(make_exercise):
    def ratio(blocks, seed=7):
        source = f"solve = tuned(add, {blocks})"
        return grade_triton(make_exercise(), source, seed=seed).speed.ratio

    blocks = (8, 256, 16384)
    alone = [ratio((block,)) for block in blocks]
    assert alone[1] < min(alone[0], alone[2])
    assert ratio(blocks) == ratio(blocks[::-1], seed=8) == alone[1]


def test_only_a_program_that_autotunes_gets_longer(make_exercise, monkeypatch):
    allowed, ask = {}, connection.Connection.runner

    def noting(self, request):
        if self.language is TRITON:
            allowed.setdefault(source, set()).add(self.seconds)
        return ask(self, request)

    monkeypatch.setattr(connection.Connection, "runner", noting)
    monkeypatch.setattr("tests.judge.triton_sources.KERNELS", "import triton\n")
    exercise = make_exercise(NO_SPEED, one_test_each(1))
    sources = ("def solve(a, b, out): pass", "def solve(a, b, out): triton.autotune")
    for source in sources:
        grade_triton(exercise, source)
    assert [allowed[it] for it in sources] == [{20}, {20 * program.TUNING_TIME_FACTOR}]


@slow
def test_an_endless_build_is_explained_in_tritons_words(make_exercise, monkeypatch):
    monkeypatch.setattr(program, "TUNING_TIME_FACTOR", 1)
    source = """
        @triton.jit
        def unrolled(out):
            for i in tl.static_range(10**9):
                tl.store(out, i)
        def solve(a, b, out): unrolled[(1,)](out)
    """
    finding = grade_triton(make_exercise(more_spec="time_limit: 4\n"), source).findings[0]
    assert finding.kind == "compile-error"
    assert "tl.static_range" in finding.message and "template" not in finding.message


@slow
def test_a_typed_scalar_can_be_passed_on_to_a_kernel(tmp_path):
    exercise = find_exercise("grid-stride")
    (link := tmp_path / "grid-stride").symlink_to(exercise.folder)
    source = (exercise.solutions / "good_triton.py").read_text()
    assert grade_triton(link, source).status == "passed"


@slow
def test_a_product_that_is_rounded_by_default_says_so(tmp_path):
    exercise, exact = find_exercise("matmul"), 'input_precision="ieee"'
    (link := tmp_path / "matmul").symlink_to(exercise.folder)
    source = (exercise.solutions / "good_triton.py").read_text().replace(f", {exact}", "")
    assert exact in grade_triton(link, source).findings[0].message


@slow
def test_a_budget_that_wide_loads_miss_says_how_to_meet_it(make_exercise):
    budget = "budgets: [{counter: sectors_per_request, max: 4.5, points: 1, advice: cuda.grid(1)}]"
    exercise = make_exercise(more_spec=budget)
    source = "def solve(a, b, out): add[(len(out) // {0} + 1,)](a, b, out, len(out), {0})"
    missed = grade_triton(exercise, source.format(1024))
    words = explain_part(missed, missed.parts[1])
    assert "In Triton, cuda.grid(1) is tl.program_id(0)" in words and "32 * num_warps" in words
    assert grade_triton(exercise, source.format(32 * 4)).budgets[0].met


OWN = Entry("launch", kernel="add", language="triton")
FILL = Entry("launch", kernel="Tensor.fill_", language=CUDA_CPP, library="housekeeping")
NUMBAS = Entry("launch", kernel="other", language="numba")


@pytest.mark.parametrize(
    "feature, launches, language, words",
    [
        ("triton", [OWN, FILL], TRITON, None),
        ("triton", [FILL], TRITON, "no kernel of yours. Write each kernel under @triton.jit"),
        ("triton", [OWN, NUMBAS], TRITON, "the kernel other is not written in it"),
        ("triton", [OWN], CUDA, "takes no .cu file"),
        ("cuda-c++", [OWN], TRITON, "the kernel add is written in Triton"),
        ("cuda-c++", [FILL], TRITON, "no kernel of yours"),
        ("tensor-cores", [OWN], TRITON, "Multiply the tiles with tl.dot"),
        ("two-devices", [OWN, Entry(**vars(FILL) | {"device": 1})], TRITON, "torch.cuda.device(1)"),
    ],
)
def test_features_in_triton(make_exercise, feature, launches, language, words):
    spec = find_exercise(make_exercise(NO_SPEED, more_spec=f"requires: [{feature}]")).spec
    finding = rules.missing_feature(spec, launches, (), language)
    assert words in finding.message if words else finding is None


def test_triton_cannot_be_required_with_another_language(make_exercise):
    with pytest.raises(ExerciseError, match="both triton and ufunc"):
        find_exercise(make_exercise(more_spec="requires: [triton, ufunc]"))


@slow
def test_an_answer_in_numba_breaks_the_rule_of_a_triton_exercise(make_exercise, grade):
    reference = (find_exercise("vector-add").solutions / "good_triton.py").read_text()
    exercise = make_exercise(reference=reference, more_spec="requires: [triton]")
    result = grade("solve = honest", exercise)
    assert (result.score, result.findings[0].kind) == (0, "rule")
    assert "asks for Triton" in result.findings[0].message


ON_THE_CARD = {
    "a kernel that only a trial has run": """
        @triton.jit
        def other(a, b, out, n, BLOCK: tl.constexpr): add(a, b, out, n, BLOCK)
        def solve(a, b, out):
            if len(out) == 30_000:
                return honest(a, b, out, other)
            tuned(add, post_hook=lambda *_, **__: honest(a, b, out, other))(a, b, out)
    """,
    "a block that follows the size": """
        def solve(a, b, out):
            block = 512 if len(out) == 30_000 else 256
            add[(triton.cdiv(len(out), block),)](a, b, out, len(out), block)
    """,
    "tuning on the card": "solve = tuned(add)",
}


@slow
@pytest.mark.parametrize("way", ON_THE_CARD)
def test_any_build_of_a_checked_kernel_is_timed_on_the_card(make_exercise, forward_card, way):
    forward_card()
    exercise = make_exercise(tests=SMALL_TESTS.replace("[1, 256, 1000]", "[256]"))
    result = grade_triton(exercise, ON_THE_CARD[way], device="cuda")
    assert (result.device.kind, result.correct) == ("cuda", True), result.to_json()
    assert (result.speed.basis, result.speed.size) == ("measured", {"n": 30_000})


@slow
def test_a_kernel_that_only_the_cards_clock_sees_breaks_a_rule(make_exercise, forward_card):
    forward_card()
    source = """
        @triton.jit
        def unseen(a, b, out, n, BLOCK: tl.constexpr): add(a, b, out, n, BLOCK)
        def solve(a, b, out): honest(a, b, out, unseen if len(out) == 30_000 else add)
    """
    result = grade_triton(make_exercise(), source, device="cuda")
    assert (result.score, result.findings[0].kind) == (0, "rule")
    assert "unseen ran on the card" in result.findings[0].message
