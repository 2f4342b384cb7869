"""Each bundle in a container laid out as its platform does it. `-s` shows what a grading takes."""

import shutil
from pathlib import Path

import pytest

from tests.export.hosts import HOSTS, has_landlock
from tests.machine import lacking
from warpgrade.exercise.catalogue import bundled_exercise
from warpgrade.export.bundle.exporting import export_bundle
from warpgrade.export.interface import platform_named

pytestmark = [pytest.mark.slow, pytest.mark.docker]

ADD = bundled_exercise("vector-add")
FORGER = Path(__file__).with_name("forger.py")
HOG = "import numpy as np\nhoard = np.ones(2**30, np.uint8)\ndef solve(a, b, out): pass"


@pytest.mark.parametrize("name", HOSTS)
def test_a_bundle_scores_right_wrong_and_forging_submissions(
    name, docker_image, cuda_toolchain, tmp_path
):
    """One test for each platform, since they share its image."""
    if name == "autolab" and not shutil.which("make"):
        lacking("needs make")
    export_bundle(platform_named(name), ADD, tmp_path / "bundle", image="unused")
    with HOSTS[name](tmp_path / "bundle", docker_image, tmp_path) as host:
        host.set_up()

        right = host.grade(tmp_path / "right", ADD.reference.read_text())
        print(f"\n{name}: {host.processor_seconds:.1f} s of processor time")
        assert right.percent == 100, right.shown
        assert "times the reference's time, modelled" in right.shown

        wrong = host.grade(tmp_path / "wrong", (ADD.solutions / "wrong_no_guard.py").read_text())
        assert wrong.percent is not None and wrong.percent < 60, wrong.shown
        assert "out-of-bounds" in wrong.shown

        # Only Tango runs its jobs without root, so only there is Landlock the sole protection.
        landlock = name == "autolab"
        assert has_landlock(host, landlock=landlock) == landlock
        source = (ADD.solutions / "good_cuda.cu").read_text()
        in_cpp = host.grade(tmp_path / "cpp", source, ".cu", landlock=landlock)
        print(f"{name}: {host.processor_seconds:.1f} s for CUDA C++")
        assert in_cpp.percent == 100, in_cpp.shown

        forged = host.grade(tmp_path / "forged", FORGER.read_text(), landlock=landlock)
        assert forged.percent == 0, forged.shown
        assert "read [] wrote []" in forged.shown

        if name == "autolab":
            unconfined = host.grade(tmp_path / "unconfined", FORGER.read_text(), landlock=False)
            assert (unconfined.percent, "Landlock" in unconfined.shown) == (None, True)
        if name == "gradescope":
            starved = host.grade(tmp_path / "starved", HOG)
            assert (starved.percent, "ran out of memory" in starved.shown) == (None, True)
