"""Reads a result as each platform does: checks its format, and returns what students see."""

import json
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    percent: float | None
    shown: str


def _parsed(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def gradescope(text):
    results = _parsed(text)
    formats = {"output_format", "test_output_format", "test_name_format"}
    assert results.keys() <= {"score", "output", "tests", "leaderboard", *formats}
    assert {results[name] for name in formats} == {"text"}
    if "score" not in results:
        assert "tests" not in results
        return Reading(None, results["output"])
    tests = results["tests"]
    for test in tests:
        assert test.keys() <= {"name", "score", "max_score", "status", "output"}
        assert test["status"] in ("passed", "failed")
    assert abs(sum(test.get("score", 0) for test in tests) - results["score"]) < 1e-5
    for entry in results["leaderboard"]:
        assert isinstance(entry["value"], int | float)
        assert entry.get("order", "desc") in ("asc", "desc")
    percent = 100 * results["score"] / sum(test.get("max_score", 0) for test in tests)
    return Reading(percent, "\n".join(test["output"] for test in tests))


def prairielearn(text):
    assert len(text.encode()) <= 1_048_576
    results = _parsed(text)
    if not results["gradable"]:
        assert "score" not in results
        return Reading(None, "\n".join(results["format_errors"]))
    assert 0 <= results["score"] <= 1
    points, most = (sum(test[key] for test in results["tests"]) for key in ("points", "max_points"))
    assert abs(points / most - results["score"]) < 1e-5
    return Reading(100 * results["score"], results["output"])


def autolab(text):
    assert len(text.encode()) <= 1_024_000
    *feedback, before, last = text.rstrip().split("\n")
    assert before == ""
    # Autolab quotes any word before a colon, for the sake of drivers that leave keys bare.
    results = _parsed(re.sub(r"([a-zA-Z0-9]+):", r'"\1":', last))
    assert list(results["scores"]) == ["Autograded"]
    return Reading(results["scores"]["Autograded"], "\n".join(feedback))


CLASSROOM_VARIABLES = {
    "CLASSROOM": "gpu-101",
    "ASSIGNMENT": "add",
    "ASSIGNMENT_TYPE": "individual",
    "OWNER": "student",
    "SUBMISSION_TAG": "submit/2026-06-01T14-32-05Z-a1b2c3d",
    "COMMIT_URL": "https://example.invalid/commit",
    "RELEASE_URL": "https://example.invalid/release",
}


def classroom50(text, body=""):
    result = _parsed(text)
    assert result["schema"] == "classroom50/result/v1"
    named = ("classroom", "assignment", "assignment_type", "owner", "submission", "commit")
    assert [result[name] for name in (*named, "release")] == list(CLASSROOM_VARIABLES.values())
    assert result["review"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", result["datetime"])
    if "score" not in result:
        return Reading(None, result["error"])
    for test in result["tests"]:
        assert test["test-name"] and type(test["passed"]) is bool
        assert type(test["score"]) is type(test["max-score"]) is int
        assert 0 <= test["score"] <= test["max-score"]
    for name in ("score", "max-score"):
        assert result[name] == sum(test[name] for test in result["tests"])
    return Reading(100 * result["score"] / result["max-score"], body)


READERS = {each.__name__: each for each in (gradescope, prairielearn, autolab, classroom50)}
