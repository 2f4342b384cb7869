"""A time limit counts work and sleep, but not the wait for a core."""

import os
import socket
import time

import pytest

from tests.sandbox import jobs
from warpgrade.judge.session.connection import Stopwatch, charge, next_interval
from warpgrade.sandbox import Limits, choose
from warpgrade.sandbox.interface import Activity

SPIN = "while True: pass"
CROWDED = f"os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])\n"
BRIEF_CHILDREN = """
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
while True:
    if not os.fork():
        os._exit(0)
    time.sleep(0.02)
"""


@pytest.fixture
def start():
    started = []

    def start_job(source, sandbox="local", **settings):
        ours, theirs = socket.socketpair()
        source = f"inherited_sockets()['up'].send(b'.')\n{source}"
        source = f"from warpgrade.sandbox.interface import inherited_sockets\n{source}"
        with ours, theirs:
            started.append(jobs.start(choose(sandbox), source, {"up": theirs}, **settings))
            ours.recv(1)
        return started[-1]

    yield start_job
    for process in started:
        process.stop()


def runs_out(stopwatch, within):
    end = time.monotonic() + within
    try:
        while time.monotonic() < end:
            time.sleep(stopwatch())
    except TimeoutError:
        return True
    return False


@pytest.mark.parametrize(
    "source",
    [SPIN, "time.sleep(600)", "os.kill(os.getpid(), signal.SIGSTOP)", BRIEF_CHILDREN],
    ids=["work", "sleep", "stopped", "brief children"],
)
def test_time_runs_out(start, source):
    assert runs_out(Stopwatch([start(source)], 0.3), within=120)


def test_waiting_for_a_core_is_free(start):
    start(CROWDED + SPIN, "none")
    starved = start(f"{CROWDED}os.nice(19)\n{SPIN}", "none")
    assert not runs_out(Stopwatch([starved], 1), within=2)


def test_an_idle_job_does_not_age(start):
    assert start("time.sleep(600)", limits=Limits(seconds=1)).wait(2.2) is None


def test_what_an_interval_counts_for():
    idle, before = Activity(), Activity(5, 7)
    assert charge([before, idle], [Activity(5.25, 7, runnable=True), idle], 2) == 0.25
    assert charge([before, idle], [Activity(5.25, 8.5), idle], 2) == 0.5
    assert charge([before, idle], [before, idle], 2) == 2
    assert charge([before, before], [Activity(7, 7), Activity(7, 7)], 2) == 4


def test_only_sleeping_processes_with_time_to_spare_are_asked_less_often():
    asleep, starved = [Activity(5, 7)], [Activity(5, 7, runnable=True)]
    assert [next_interval(asleep, asleep, left) for left in (20, 1, 0.1)] == [1, 0.5, 0.25]
    assert next_interval(None, asleep, 20) == 0.25
    assert next_interval([Activity(4, 7)], asleep, 20) == 0.25
    assert next_interval(starved, starved, 20) == 0.25


@pytest.mark.docker
def test_a_container_tells_its_time_too(start, docker_sandbox):
    process = start(SPIN, "docker")
    assert runs_out(Stopwatch([process], 0.3), within=120)
    assert process.activity().processor_seconds >= 0.3
    process.alarm()
    assert process.wait(60).cause == "signal"
