"""The pool, with this module's `act` as the workers' function."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.benchmarks.classes import status
from warpgrade import pool
from warpgrade.pool import Lost, Pool

ACT = "tests.test_pool:act"
PARENT = f"""
from warpgrade.pool import Pool
with Pool({ACT!r}, None, 2) as pool:
    for _, pid in pool.run(["pid", "pid", "hang", "hang"]):
        print(pid, flush=True)
"""


def act(task, shared):
    if isinstance(task, Path):  # Dies the first time only.
        if not task.exists():
            task.touch()
            os._exit(1)
        return "survived"
    if task == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if task == "hang":
        time.sleep(600)
    return {"pid": os.getpid(), "card": os.environ.get("CUDA_VISIBLE_DEVICES")}.get(task, shared)


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)


def answers(workers, tasks, **options):
    with workers:
        return [answer for _, answer in workers.run(tasks, **options)]


def has_ended(pid):
    deadline = time.monotonic() + 60
    while status(pid, "State") not in ("", "Z") and time.monotonic() < deadline:
        time.sleep(0.05)
    return status(pid, "State") in ("", "Z")


def test_each_worker_has_its_own_card():
    assert sorted(answers(Pool(ACT, None, 2, cards=["3", "5"]), ["card"] * 2)) == ["3", "5"]


def test_a_dead_worker_is_replaced_and_its_task_is_retried_once(tmp_path):
    tasks = ["die", tmp_path / "marker", "shared"]
    found = answers(Pool(ACT, 7, 1), tasks, retry=lambda answer: isinstance(answer, Lost))
    assert found == [7, Lost("the worker crashed (Killed)."), "survived"]


def test_a_task_is_stopped_at_its_deadline():
    found = answers(Pool(ACT, None, 1, seconds=0.2), ["hang"])
    assert found == [Lost("the grading was stopped after 0.2 seconds.")]


def test_a_worker_is_replaced_after_its_share_of_tasks(monkeypatch):
    monkeypatch.setattr(pool, "TASKS_PER_WORKER", 2)
    first, second, third = answers(Pool(ACT, None, 1), ["pid"] * 3)
    assert first == second != third
    assert has_ended(first) and has_ended(third)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_parent(sent):
    command = [sys.executable, "-c", PARENT]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        workers = [int(parent.stdout.readline()) for _ in range(2)]
        parent.send_signal(sent)
    assert all(map(has_ended, workers))


@pytest.mark.parametrize(
    "limits, workers",
    [
        ({"cpu.max": "max 100000", "memory.max": "max"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"memory.max": str(5 * 2**29)}, 2),
        ({"memory.max": "1000"}, 1),
    ],
)
def test_workers_fit_a_containers_limits(tmp_path, monkeypatch, limits, workers):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(8))
    monkeypatch.setattr("os.sysconf", lambda name: 2**20)
    for name, text in limits.items():
        (tmp_path / name).write_text(text)
    assert pool.default_workers(tmp_path) == workers
