"""A driver that works outside the sandbox is tried inside it too."""

import pytest

from warpgrade.doctor.grading import check_sandboxes


@pytest.fixture
def check(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    return lambda: {each.name: each for each in check_sandboxes(True)}["GPU in sandbox local"]


@pytest.mark.parametrize(
    "free_gibibytes, state, words",
    [(7, "ok", "has 7.0 of 8.0 GiB free"), (1, "note", "has only 1.0 of 8.0 GiB free")],
)
def test_a_card_that_works_there(check, forward_card, free_gibibytes, state, words):
    forward_card(total_bytes=8 * 2**30, free_bytes=free_gibibytes * 2**30)
    found = check()
    assert (found.state, words in found.detail) == (state, True), found


def test_a_card_that_does_not_is_a_problem(check, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    found = check()
    assert (found.state, "No CUDA card works here" in found.detail) == ("problem", True)
