"""For each message that names a repair, a program gets the message, and the repair removes it.

The race and uninitialized detectors' messages are tested with those detectors.
"""

import functools
import re

import pytest

import warpgrade
from tests.repairs import in_cuda, in_cupy, in_numba, in_triton, of_copies, of_rules, of_speed
from tests.repairs.running import findings_of, load, load_and_call
from tests.runner.conftest import started_runner
from warpgrade.protocol import control
from warpgrade.protocol.runner import Call, Scalar
from warpgrade.runner import rewording

# Low enough that an endless loop soon counts as one.
INSTRUCTION_BUDGET = 20_000_000


@pytest.fixture(scope="module")
def python():
    yield from running_python("numba")


@pytest.fixture(scope="module")
def triton(triton_environment):
    yield from running_python("triton")


def running_python(language):
    with started_runner(language, devices=2) as runner:

        def run(repair, repaired):
            settings = control.Configure(True, repair.counted, INSTRUCTION_BUDGET)
            runner.device.execute(settings)
            # The runner collects garbage after each call, which would slow with every program.
            source = repair.source(repaired=repaired) + "\nimport gc; gc.freeze()\n"
            return load_and_call(runner, source, ".py", on_speed=repair.counted)

        yield run


@pytest.fixture(scope="module")
def building(cuda_toolchain):
    with started_runner("cuda") as runner:
        yield lambda repair, repaired: load(runner, repair.source(repaired=repaired), ".cu")


@pytest.fixture(scope="module")
def running(cuda_toolchain):
    """All rows go into one file, whose `solve` calls the one that it is told to."""

    @functools.cache
    def run_all(repaired):
        rows = dict(enumerate(in_cuda.RUNNING))
        spaces = (
            f"namespace row{n} {{ {it.source(repaired=repaired)} }}" for n, it in rows.items()
        )
        calls = " ".join(f"if (row == {n}) row{n}::solve();" for n in rows)
        source = "\n".join([in_cuda.HEADERS, *spaces, f"void solve(int row) {{ {calls} }}"])
        with started_runner("cuda") as runner:
            assert load(runner, source, ".cu", (("int", "row"),)) == []
            return {it: findings_of(runner, Call((Scalar(str(n)),))) for n, it in rows.items()}

    return lambda repair, repaired: run_all(repaired)[repair]


@pytest.fixture
def grading(tmp_path):
    def grade(repair, repaired):
        path = tmp_path / "mine.py"
        path.write_text(repair.source(repaired=repaired))
        result = warpgrade.grade(repair.exercise, path, device="virtual", seed=1)
        assert result.correct == repaired, result.to_json()
        return [finding for finding in result.findings if finding.severity == "error"]

    return grade


def rows(label, how, repairs, marks=pytest.mark.slow):
    return [
        pytest.param(how, repair, id=f"{label}: {repair.says[:40]}", marks=marks)
        for repair in repairs
    ]


TABLE = [
    *rows("numba", "python", in_numba.QUICK, marks=()),
    *rows("numba", "python", in_numba.SLOW),
    *rows("cupy", "python", in_cupy.REPAIRS),
    *rows("cupy", "python", of_copies.IN_CUPY),
    *rows("speed", "python", of_speed.REPAIRS),
    *rows("triton", "triton", in_triton.FAULTS, marks=()),
    *rows("triton", "triton", in_triton.COMPILE_ERRORS, marks=()),
    *rows("triton", "triton", in_triton.SPEED),
    *rows("cuda", "running", in_cuda.RUNNING),
    *rows("cuda", "building", in_cuda.BUILDING),
    *rows("rule", "grading", of_rules.REPAIRS),
]


@pytest.mark.parametrize("how, repair", TABLE)
def test_the_repair_that_a_message_names_removes_it(how, repair, request):
    run = request.getfixturevalue(how)
    before = run(repair, repaired=False)
    alike = [it for it in before if (it.kind, it.severity) == (repair.kind, repair.severity)]
    assert any(repair.says in finding.message for finding in alike), before
    if repair.severity == "error":
        assert next(it for it in before if it.severity == "error") in alike, before
    after = run(repair, repaired=True)
    assert [it for it in after if it.severity == "error" or it.kind == repair.kind] == []


def test_every_wording_of_an_error_in_python_has_a_row():
    from warpgrade.runner.frontends.numba import explanations

    said = [repair.says for repair in (*in_numba.QUICK, *in_numba.SLOW)]
    wordings = [each.words for each in explanations.EXPLANATIONS]
    for words in (*wordings, *rewording.WORDINGS.values()):
        pieces = re.split(r"\{\d\}", words)
        assert any(says in piece for says in said for piece in pieces), words


def test_every_hint_for_an_error_of_tritons_compiler_has_a_row():
    from warpgrade.runner.frontends.triton.hints import HINTS

    for hint in HINTS.values():
        assert any(repair.says in hint for repair in in_triton.COMPILE_ERRORS), hint
