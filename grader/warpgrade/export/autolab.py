"""Autolab: a Makefile and a tar for Tango, an image, and the scores on the last line of output."""

import json
import tarfile
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.export.bundle.files import fill, image_context
from warpgrade.export.contract import Allowance, Handin, Parts, Platform
from warpgrade.export.feedback import report_text
from warpgrade.languages import SUFFIXES
from warpgrade.result import Result

PROBLEM = "Autograded"
"""The one problem that the assessment must have."""

# Autolab gives a zero for any last line but scores. A null leaves the problem blank.
_NO_SCORE = json.dumps({"scores": {PROBLEM: None}})
_OURS = ("Makefile", "autograde.tar")


def report(result: Result) -> str:
    last = _NO_SCORE
    if result.score is not None:
        # A scoreboard has no room to call a ratio approximate, so it gets only exact ones.
        speed = result.speed
        scoreboard = [result.score, speed.ratio if speed and not speed.approximate else "-"]
        last = json.dumps({"scores": {PROBLEM: result.score}, "scoreboard": scoreboard})
    # Autolab reads the line before the last as a layout if it is JSON, so that one is empty.
    return f"{report_text(result)}\n\n{last}"


def _lay_out(parts: Parts, folder: Path) -> None:
    image_context(parts.installer, folder / "image", base="autograding_image")
    fill("autolab/autograde-Makefile", folder / "autograde-Makefile", no_score=_NO_SCORE)
    with tarfile.open(folder / "autograde.tar", "w") as archive:
        archive.add(parts.task, "task", filter=_anonymous)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def _collect(top: Path) -> Handin:
    """The instructor chooses the handin's name, so it is whichever file is not ours."""
    found = [path for path in top.iterdir() if path.is_file() and path.name not in _OURS]
    if len(found) > 1:
        found = [path for path in found if path.suffix in (*SUFFIXES, ".ipynb", ".zip")]
    if len(found) != 1:
        raise GraderError(f"{top} should hold one handin: a .py, .ipynb or .zip file.")
    return Handin(found[0])


def _deliver(_: Path, result: Result) -> int:
    print(report(result), flush=True)
    # With any other status, make would add a line of its own.
    return 0


PLATFORM = Platform(
    name="autolab",
    title="Autolab",
    allowance=Allowance(seconds=60, cpus=1),
    lay_out=_lay_out,
    collect=_collect,
    deliver=_deliver,
)
