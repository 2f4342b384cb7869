"""docs/authors/authoring.md, followed word for word in an empty folder."""

import os
import re
import subprocess
import sysconfig

import pytest


@pytest.mark.slow
def test_the_guide_gives_a_working_exercise(tmp_path, pytestconfig):
    guide = (pytestconfig.rootpath / "docs/authors/authoring.md").read_text()
    path = f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"
    printed, file = "", None
    for prose, language, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", guide, re.DOTALL):
        if named := re.search(r"`(\S+)`:\s*\Z", prose):
            file = tmp_path / named[1]
        if language == "sh":
            options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
            done = subprocess.run(["sh", "-ec", block], capture_output=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
            printed += done.stdout
        elif language == "diff":
            old, new = (line[1:] for line in block.splitlines())
            lines = file.read_text().split("\n")
            assert lines.count(old) == 1, f"{file} has no line {old!r}"
            file.write_text("\n".join(new if line == old else line for line in lines))
        else:
            file.write_text(block)
    for words in ("1 of 1 exercise verified", "Week 1", "Leaky ReLU", "Full marks"):
        assert words in printed
