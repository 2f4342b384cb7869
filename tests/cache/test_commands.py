"""The commands, for a user with no home and with a damaged cache."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from warpgrade.cache import read_entry
from warpgrade.exercise.catalogue import bundled_exercise

pytestmark = pytest.mark.slow

REFERENCE = bundled_exercise("vector-add").reference
GRADE = ("grade", "vector-add", REFERENCE, "--device", "virtual", "--sandbox", "local")
# This user is in no /etc/passwd, and is bound by file modes even when root runs the tests.
AS_A_STRANGER = ("unshare", "--user", "--map-user=54321", "--map-group=54321")


@pytest.fixture(scope="module")
def warpgrade(tmp_path_factory):
    """Runs a command that must succeed. The tests share a temporary folder, and so a cache."""
    work, temporary = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("tmp")
    (work / "sum.py").write_text("import cupy\nprint(int((cupy.arange(4) + 1).get().sum()))\n")

    def run(*arguments, **variables):
        command = [*AS_A_STRANGER, sys.executable, "-m", "warpgrade", *map(str, arguments)]
        environment = {"PATH": os.environ["PATH"], "TMPDIR": temporary} | variables
        done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert [file.name for file in work.iterdir()] == ["sum.py"]
        return done

    run.cache = temporary / "cache-warpgrade-54321"
    return run


def test_with_no_home_at_all(warpgrade):
    assert "no home folder" in warpgrade(*GRADE).stderr
    assert warpgrade("run", "sum.py").stdout.startswith("10\n")
    report = json.loads(warpgrade("doctor", "--format", "json", CUDA_VISIBLE_DEVICES="").stdout)
    checks = {check["name"]: check for check in report["checks"]}
    assert (checks["Cache"]["state"], checks["Cache"]["detail"]) == ("ok", str(warpgrade.cache))
    assert (checks["Progress"]["state"], checks["Grading with CuPy"]["state"]) == ("note", "ok")


@pytest.mark.parametrize("name", [".", "missing"], ids=["read-only", "missing"])
def test_with_a_home_that_cannot_be_written(warpgrade, tmp_path, name):
    tmp_path.chmod(0o555)
    assert "Full marks" in warpgrade(*GRADE, HOME=tmp_path / name).stdout
    assert warpgrade("run", "sum.py", HOME=tmp_path / name).stdout.startswith("10\n")
    assert list(tmp_path.iterdir()) == []


def test_with_nowhere_to_keep_a_cache(warpgrade):
    assert warpgrade("run", "sum.py", WARPGRADE_CACHE=os.devnull).stdout.startswith("10\n")


def damage_entries(cache):
    """Each kind of entry meets each kind of damage. The index of the warm ones stays."""
    for folder in (cache / "cupy", cache / "references", *(cache / "virtual").iterdir()):
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("warm"))
        for number, entry in enumerate(entries[:5]):
            content = entry.read_bytes()
            entry.unlink()
            if number == 0:
                entry.mkdir()
            elif number < 4:
                entry.write_bytes([b"", content[:-9], b"?" + content[1:]][number - 1])


def replace_folders_with_files(cache):
    for name in ("cupy", "references", "virtual"):
        shutil.rmtree(cache / name)
        (cache / name).touch()


@pytest.mark.parametrize("damage", [damage_entries, replace_folders_with_files])
def test_a_damaged_cache_is_repaired(warpgrade, damage):
    def sound_entries():
        return {path for path in warpgrade.cache.rglob("*") if read_entry(path) is not None}

    warpgrade(*GRADE)
    graded = sound_entries()
    warpgrade("run", "sum.py")
    before = sound_entries()
    damage(warpgrade.cache)
    assert {path.parts[-2] for path in before - sound_entries()} > {"cupy", "references"}
    assert "Full marks" in warpgrade(*GRADE).stdout
    # Grading alone restores all that it needs, though its device cannot write to the cache.
    (index,) = warpgrade.cache.glob("virtual/*/warm-*")
    warm = {index.with_name(name) for name in read_entry(index).decode().split()}
    assert len(warm) > 100
    assert warm <= graded & sound_entries()
    assert warpgrade("run", "sum.py").stdout.startswith("10\n")
    assert sound_entries() == before
