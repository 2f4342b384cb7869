"""Autolab: a Makefile and a tar for Tango, an image, and the scores on the last line of output."""

import json
import tarfile
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.export import interface
from warpgrade.export.feedback import report_text
from warpgrade.languages import SUFFIXES
from warpgrade.result import Result

PROBLEM = "Autograded"
"""The name of the one problem that the Autolab assessment must have."""

# Autolab gives a zero if the last line is not scores. A null score leaves the problem blank.
_NO_SCORE = json.dumps({"scores": {PROBLEM: None}})
_BUNDLE_FILES = ("Makefile", "autograde.tar")


def report(result: Result) -> str:
    last = _NO_SCORE
    if result.score is not None:
        # A scoreboard has no room to call a ratio approximate, so it gets only exact ones.
        speed = result.speed
        scoreboard = [result.score, speed.ratio if speed and not speed.approximate else "-"]
        last = json.dumps({"scores": {PROBLEM: result.score}, "scoreboard": scoreboard})
    # Keep the line before the last empty: if it were JSON, Autolab would read it as a layout.
    return f"{report_text(result)}\n\n{last}"


def _lay_out(parts: interface.BundleParts, folder: Path) -> None:
    interface.write_image_folder(parts.installer, folder / "image", base="autograding_image")
    interface.write_template(
        "autolab/autograde-Makefile", folder / "autograde-Makefile", no_score=_NO_SCORE
    )
    with tarfile.open(folder / "autograde.tar", "w") as archive:
        archive.add(parts.task, "task", filter=_anonymous)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def _collect(top: Path) -> interface.Handin:
    """The instructor chooses the handin's name, so take the file that is not the bundle's."""
    found = [path for path in top.iterdir() if path.is_file() and path.name not in _BUNDLE_FILES]
    if len(found) > 1:
        found = [path for path in found if path.suffix in (*SUFFIXES, ".ipynb", ".zip")]
    if len(found) != 1:
        raise GraderError(f"{top} should hold one handin: a .py, .cu, .ipynb or .zip file.")
    return interface.Handin(found[0])


def _deliver(_: Path, result: Result) -> int:
    print(report(result), flush=True)
    # With any other status, make would add a line of its own.
    return 0


PLATFORM = interface.Platform(
    name="autolab",
    title="Autolab",
    default_limits=interface.DefaultLimits(seconds=60, cpus=1),
    lay_out=_lay_out,
    collect=_collect,
    deliver=_deliver,
    shares_image=True,
)
