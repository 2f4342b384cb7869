"""Runs a stored bundle's own scripts, as its platform would, on today's code."""

import json
import shutil
import sys

from tests.released.releases import SUBMISSIONS, command, copy, read_json, run

IMAGE_HOME = "/opt/warpgrade-bundle"
NO_DOWNLOAD = {"WARPGRADE_PYTHON": sys.executable}


def todays_image_folder(release):
    """What an image is built from today. It is taken from a forwarding bundle, which is quick."""
    out = release / "today"
    if not out.exists():
        arguments = ("autolab", "course/scale", "--out", out, "--server", "http://unused.test")
        command("export", *arguments, cwd=release / "inputs", WARPGRADE_TOKEN="test-only")
    return out / "image"


def with_todays_code(release, name, target):
    """A copy of a bundle, with today's code where the release's own was."""
    copy(release / "bundles" / name, target)
    shutil.copy(todays_image_folder(release) / "installer/warpgrade.zip", target / "installer")
    return target


def hand_in(release, folder):
    """The slow answer, which is worth 75."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(release / "inputs" / SUBMISSIONS["slow"], folder / "mine.py")


def run_gradescope(release, name, top):
    """Builds and grades in `top`, which stands for the container's root. Gives the results."""
    job = top / "autograder"
    source = with_todays_code(release, name, job / "source")
    hand_in(release, job / "submission")
    metadata = {"id": 1, "users": [{"email": "student4@example.test"}]}
    (job / "submission_metadata.json").write_text(json.dumps(metadata))
    for script in ("setup.sh", "run_autograder"):
        text = (source / script).read_text().replace("/autograder", str(job))
        run("bash", "-c", text.replace(IMAGE_HOME, str(top / "home")), cwd=job, **NO_DOWNLOAD)
    return read_json(job / "results/results.json")
