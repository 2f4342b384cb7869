"""Today's Warpgrade offers programs all that each release did."""

import pytest

from tests.released import snapshots
from tests.released.breaks import breaks, lost
from tests.released.releases import SUBMISSIONS, read_json

SLOW = [pytest.param(take, marks=pytest.mark.slow) for take in snapshots.SLOW]


@pytest.mark.parametrize("take", [*snapshots.QUICK, *SLOW])
def test_there_are_only_additions(release, take):
    pinned = snapshots.read(release, take.__name__)
    assert pinned
    assert breaks(pinned, take(release / "inputs")) == []


def only(record, *names):
    return {name: record[name] for name in names}


def errors_in(report):
    errors = (finding for finding in report["findings"] if finding["severity"] == "error")
    return [only(finding, "kind", "file", "line", "kernel") for finding in errors]


def verdict_in(result):
    """All but wording, advice and modelled figures, which a later release may improve."""
    speed = result["speed"]
    return only(result, "format", "exercise", "status", "score", "max_score", "correct") | {
        **only(result, "seed", "sandbox", "parts", "budgets", "hashes", "error"),
        "tests": [only(test, "name", "title", "passed", "skipped") for test in result["tests"]],
        "errors": errors_in(result),
        "speed": speed and only(speed, "basis", "size", "next_tier"),
    }


@pytest.mark.parametrize("name, score", list(zip(SUBMISSIONS, (100, 75, 45, 0), strict=True)))
def test_a_stored_result_is_given_again_by_its_seed(release, name, score):
    stored = read_json(release / f"results/{name}.json")
    assert stored["score"] == score
    assert lost(verdict_in(stored), verdict_in(snapshots.results(release / "inputs")[name])) == []


@pytest.mark.slow
def test_a_stored_run_report_is_given_again(release):
    def facts_in(report):
        names = ("kernel", "grid", "block", "file", "line", "device")
        launches = [
            only(launch, *names) | only(launch["counters"], "global_sectors", "flops", "threads")
            for launch in report["launches"]
        ]
        return [report["format"], errors_in(report), launches, report["not_profiled"]]

    stored = read_json(release / "run-report.json")
    assert [(it["kind"], it["line"]) for it in errors_in(stored)] == [("out-of-bounds", 7)]
    assert facts_in(snapshots.run_report(release / "inputs")) == facts_in(stored)
