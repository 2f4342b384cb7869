import subprocess

from tests.authoring.selection import SAMPLE, to_verify

IDS = [f"e{number:03}" for number in range(100)]


def test_what_a_change_touches_and_a_sample_are_verified(tmp_path, monkeypatch):
    def commit(*paths):
        for path in paths:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text("text")
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for command in (["add", "-A"], [*who, "commit", "-qm", "Change"]):
            subprocess.run(["git", *command], cwd=tmp_path, check=True)

    monkeypatch.delenv("WARPGRADE_BASE", raising=False)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    commit(*(f"exercises/{name}/README.md" for name in IDS))
    assert to_verify(IDS, tmp_path) == IDS

    commit("exercises/course.yaml", *(f"solutions/{name}/new.py" for name in IDS[:20]))
    (tmp_path / "exercises/e099/untracked.py").touch()
    chosen = to_verify(IDS, tmp_path)
    assert {*IDS[:20], "e099"} < set(chosen) and len(chosen) <= 21 + SAMPLE
    assert to_verify(IDS, tmp_path) == chosen

    monkeypatch.setenv("WARPGRADE_BASE", "all")
    assert to_verify(IDS, tmp_path) == IDS
