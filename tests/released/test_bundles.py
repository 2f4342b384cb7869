"""Each platform's stored bundle grades with today's code.

Gradescope's and Classroom 50's install it with their own scripts, which name modules to run. The
other two are tasks for an image, which an instructor may build again from a later release.
"""

import json
import shlex
import sys

import pytest

from tests.released.platforms import (
    IMAGE_HOME,
    NO_DOWNLOAD,
    hand_in,
    run_gradescope,
    todays_image_folder,
    with_todays_code,
)
from tests.released.releases import copy, read_json, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def image_home(release):
    """Stands for the folder in which today's image has Warpgrade."""
    image, home = todays_image_folder(release), release / "home"
    assert f"install.sh {IMAGE_HOME} " in (image / "Dockerfile").read_text()
    run("sh", image / "installer/install.sh", home, cwd=release, **NO_DOWNLOAD)
    return str(home)


def test_gradescope(release, tmp_path):
    results = run_gradescope(release, "gradescope", tmp_path)
    assert results["score"] == 75
    assert [(test["name"], test.get("score")) for test in results["tests"]] == [
        *(("Report", None), ("Correctness", 60), ("Budgets", 15), ("Speed", 0))
    ]


def test_classroom50(release, tmp_path):
    bundle = with_todays_code(release, "classroom50", tmp_path / "bundle")
    hand_in(release, tmp_path / "checkout")
    run(sys.executable, bundle / "autograder.py", cwd=tmp_path / "checkout", **NO_DOWNLOAD)
    result = read_json(tmp_path / "checkout/result.json")
    assert (result["score"], result["max-score"]) == (75, 100)


def test_prairielearn(release, image_home, tmp_path):
    question = release / "bundles/prairielearn/questions/scale"
    copy(question / "tests", tmp_path / "tests")
    hand_in(release, tmp_path / "student")
    entry = read_json(question / "info.json")["externalGradingOptions"]["entrypoint"]
    entry = entry.replace(" /grade", f" {tmp_path}").replace(IMAGE_HOME, image_home)
    run(*shlex.split(entry), cwd=tmp_path)
    results = read_json(tmp_path / "results/results.json")
    assert (results["gradable"], results["score"]) == (True, 0.75)


def test_autolab(release, image_home, tmp_path):
    bundle = release / "bundles/autolab"
    makefile = (bundle / "autograde-Makefile").read_text()
    (tmp_path / "Makefile").write_text(makefile.replace(IMAGE_HOME, image_home))
    (tmp_path / "autograde.tar").write_bytes((bundle / "autograde.tar").read_bytes())
    hand_in(release, tmp_path)
    last_line = run("make", "--no-print-directory", cwd=tmp_path).stdout.splitlines()[-1]
    assert json.loads(last_line)["scores"] == {"Autograded": 75}
