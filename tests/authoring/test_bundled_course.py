"""`warpgrade verify --strict --mutants 0`, one exercise at a time."""

import shutil

import pytest

from tests.authoring.selection import to_verify
from warpgrade.authoring.pack import public_files
from warpgrade.authoring.verify.checks import verify_exercise
from warpgrade.authoring.verify.verification import Options, describe
from warpgrade.exercise.catalogue import Exercise, bundled_exercise, bundled_ids
from warpgrade.exercise.location import bundled_course_folder
from warpgrade.judge.harness.suite import collect_tests


@pytest.mark.slow
@pytest.mark.parametrize("name", to_verify(bundled_ids()))
def test_a_bundled_exercise_is_verified_with_no_warning(name, cuda_toolchain, triton_environment):
    verification = verify_exercise(bundled_course_folder() / name, Options(mutants=0))
    assert {message.level for message in verification.messages} - {"note"} == {"ok"}, describe(
        verification
    )
    speeds = (each.result.speed for each in verification.correct_solutions)
    for share in (speed.share_of_peak for speed in speeds if speed):
        assert max(share.bandwidth or 0, share.flops or 0) <= 1, "no solution beats the peak"


@pytest.mark.slow
def test_the_samples_of_every_exercise_collect_with_only_the_packs_files(tmp_path):
    for exercise in map(bundled_exercise, bundled_ids()):
        copy = Exercise(exercise.id, tmp_path / exercise.id, exercise.spec)
        public = {path.name for path in public_files(exercise)}
        private = [path.name for path in exercise.folder.iterdir() if path.name not in public]
        shutil.copytree(exercise.folder, copy.folder, ignore=shutil.ignore_patterns(*private))
        copy.packed_baseline.touch()
        for part in copy.parts:
            with collect_tests(part) as suite:
                assert suite.cases
