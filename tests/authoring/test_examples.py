"""The examples that the authoring guide links to."""

from pathlib import Path

import pytest

import warpgrade
from warpgrade.authoring.verify.checks import verify_exercise
from warpgrade.authoring.verify.verification import Options, describe
from warpgrade.exercise.catalogue import open_exercise

ROOT = Path(__file__).parents[2]
EXAMPLES = {path.parent.name: path.parent for path in sorted(ROOT.glob("examples/*/exercise.yaml"))}


def test_the_guide_links_to_each():
    guide = (ROOT / "docs/authors/authoring.md").read_text()
    assert (
        [name for name in EXAMPLES if f"(../../examples/{name})" in guide] == list(EXAMPLES) != []
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_each_is_verified_with_no_warning(name, cuda_toolchain, triton_environment):
    verification = verify_exercise(EXAMPLES[name], Options(mutants=0))
    levels = {message.level for message in verification.messages}
    assert levels - {"note"} == {"ok"}, describe(verification)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["blur-lab", "sparse-module"])
def test_a_pack_has_the_harness_and_each_parts_baseline(name, command, tmp_path, cuda_toolchain):
    status, output = command("export", "student", EXAMPLES[name], "--out", tmp_path / "pack")
    assert status == 0, output
    packed, reference = tmp_path / "pack/exercises" / name, open_exercise(EXAMPLES[name]).reference
    result = warpgrade.grade(packed, reference, device="virtual", sandbox="local")
    assert (result.score, result.checks_skipped) == (100, ("hidden-tests",)), result.to_json()
