"""Which of several files that define `solve` is graded."""

import json

import pytest

import warpgrade
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.findings import Fault
from warpgrade.judge.offered import starter_texts, wanted_by
from warpgrade.submission import submission_of

EXERCISE = find_exercise("vector-add")
RIGHT, IN_CPP = EXERCISE.reference.read_text(), (EXERCISE.solutions / "good_cuda.cu").read_text()
STARTER, CPP_STARTER = (starter_texts(EXERCISE)[name] for name in ("numba", "cuda"))
OTHER = find_exercise("transpose").reference.read_text()
OTHER_CPP = (find_exercise("reduce-sum").solutions / "good_cuda.cu").read_text()
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": f"!nvidia-smi\n{RIGHT}"}]})
EXPORT = f"#!/usr/bin/env python\n# In[1]:\nget_ipython().system('nvidia-smi')\n{RIGHT}\n"


def read(files):
    saved = {name: text.encode() for name, text in files.items()}
    return submission_of(saved, "work.zip", wanted_by(EXERCISE))


@pytest.mark.parametrize(
    ("name", "text", "rival", "reason"),
    [
        ("mine.py", RIGHT, {"a.py": STARTER}, "starter"),
        ("mine.py", RIGHT, {"a.py": "\ufeff" + STARTER.replace("\n", "\r\n") + "\n"}, "starter"),
        ("starter.py", RIGHT, {"mine.py": STARTER}, "starter"),
        ("mine.cu", IN_CPP, {"mine.py": STARTER}, "starter"),
        ("mine.cu", IN_CPP, {"a.cu": CPP_STARTER}, "starter"),
        ("mine.py", RIGHT, {"a.py": OTHER}, "other parameters"),
        ("mine.py", RIGHT, {"a.py": "def solve(image, hist, lut): pass"}, "other parameters"),
        ("mine.cu", IN_CPP, {"a.py": OTHER}, "other parameters"),
        ("mine.cu", IN_CPP, {"a.cu": OTHER_CPP}, "other parameters"),
        ("lab.ipynb", NOTEBOOK, {"lab.py": EXPORT}, "export"),
    ],
    ids=range(10),
)
def test_the_answer_is_taken_and_the_choice_is_said(name, text, rival, reason):
    found = read({name: text, **rival})
    assert (found.main, list(found.files)) == (name, [name])
    assert found.note.startswith(f"{name} was taken as the answer: {next(iter(rival))} ")
    assert reason in found.note


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": RIGHT, "b.py": RIGHT.replace("256", "128"), "c.py": STARTER},
        {"lab.ipynb": NOTEBOOK, "lab.py": EXPORT.replace("256", "128")},
        {"lab.ipynb": NOTEBOOK, "lab.py": EXPORT.replace("a[i] +", "a[i] -")},
        {"a.py": RIGHT, "b.py": RIGHT.replace("solve(a, b, out)", "solve(x, y, out)")},
        {"a.py": RIGHT, "b.py": RIGHT.replace("out):\n    blocks", "out)\n    blocks")},
    ],
    ids=range(5),
)
def test_two_real_answers_are_still_refused(files):
    with pytest.raises(Fault) as refusal:
        read(files)
    assert "More than one file" in refusal.value.finding.message


def test_a_file_that_the_answer_imports_stays_and_so_does_a_lone_starter():
    found = read({"mine.py": f"import other\n{RIGHT}", "other.py": OTHER})
    assert (found.main, len(found.files), found.note) == ("mine.py", 2, "")
    assert read({"mine.py": STARTER, "notes.py": ""}).main == "mine.py"


def test_a_grading_says_which_it_took(tmp_path):
    (tmp_path / "mine.py").write_text(RIGHT)
    (tmp_path / "starter.py").write_text(STARTER)
    result = warpgrade.grade("vector-add", tmp_path, device="virtual").to_dict()
    assert result["score"] == 100
    assert result["note"] == "mine.py was taken as the answer: starter.py is the untouched starter."
