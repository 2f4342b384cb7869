import shutil

import pytest

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import bundled_exercise, bundled_ids, find_exercise, solutions_of


@pytest.fixture
def stand_alone(tmp_path):
    bundled = find_exercise("vector-add")
    shutil.copytree(bundled.folder, tmp_path / "mine")
    shutil.copytree(bundled.solutions, tmp_path / "mine/solutions")
    return find_exercise(tmp_path / "mine")


@pytest.mark.parametrize("name", bundled_ids())
def test_a_bundled_exercise_is_whole(name):
    exercise = bundled_exercise(name)
    exercise.require_grading_files()
    assert f"warpgrade grade {exercise.id} " in (exercise.folder / "README.md").read_text()
    assert "TODO" in exercise.starter.read_text()
    assert len(exercise.spec.hints) == 3
    assert exercise.spec.max_score == 100
    names = [solution.path.name for solution in solutions_of(exercise)]
    assert any(name.startswith("wrong_") for name in names)
    assert any(name.startswith("slow_") for name in names) or not exercise.spec.tiers


def test_a_stand_alone_folder_holds_its_solutions(stand_alone):
    assert stand_alone.id == "mine"
    assert stand_alone.reference == stand_alone.folder / "solutions/reference.py"


def test_the_hash_follows_only_what_can_change_a_score(stand_alone):
    before = stand_alone.digest()
    assert before == find_exercise("vector-add").digest()
    for unscored in ("README.md", "starter.py", "solutions/slow_new.py", ".DS_Store"):
        (stand_alone.folder / unscored).write_text("changed")
    assert stand_alone.digest() == before
    digests = {before}
    for scored in ("hidden_tests.py", "solutions/reference.py", "data.csv"):
        (stand_alone.folder / scored).write_text("changed")
        digests.add(stand_alone.digest())
    assert len(digests) == 4


def test_a_wrong_name_is_explained(tmp_path):
    (tmp_path / "mine.py").touch()
    for name, words in [
        ("vector_add", 'Did you mean "vector-add"'),
        (tmp_path, "has no exercise.yaml"),
        (tmp_path / "mine.py", "Name the exercise first"),
    ]:
        with pytest.raises(ExerciseError, match=words):
            find_exercise(name)


def test_a_solution_must_state_a_known_verdict(stand_alone):
    (stand_alone.solutions / "wrong_new.py").write_text('"""Oops.\n\nExpected: racy\n"""')
    with pytest.raises(ExerciseError, match=r'wrong_new.py:3: .* Did you mean "race"'):
        solutions_of(stand_alone)
