import subprocess
import sys

import pytest

from tests.service.harness import postgres

pytestmark = pytest.mark.slow


def run(module, *arguments):
    command = [sys.executable, "-m", f"tests.benchmarks.{module}", *arguments]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_a_small_chaos_run_scores_everything_once():
    postgres.require()
    said = run("service_chaos", "--submissions", "25", "--rounds", "1")
    assert "{'workers': 2, 'server': 1, 'database': 1}" in said
    assert "exactly one score" in said


def test_the_speed_benchmark_gives_both_ratios():
    assert run("service_speed", "--small", "--database", "sqlite").count(" times") == 2


def test_the_benchmark_of_runs_counts_those_that_go_ahead_of_a_submission():
    assert "Runs started ahead" in run("service_runs", "--small", "--database", "sqlite")


def test_the_cost_of_a_grading_is_measured():
    assert float(run("service_cost", "vector-add").split()[1]) > 0


def test_each_page_is_timed_with_two_classes():
    said = run("service_pages", "--database", "sqlite", "--students", "2", "4")
    assert "class page" in said
    assert "The worst page takes" in said
