"""A supervisor skips measuring a job only while none of the job's processes runs."""

import subprocess
import sys

import pytest

# This stands for the supervisor. One part of the job waits to be woken.
SUPERVISOR = """
import os, signal, threading, time
from warpgrade.sandbox.supervisor.usage import JobProcesses

processes = JobProcesses()
(asked, ask), (answered, answer) = os.pipe(), os.pipe()

def sleeper():
    os.write(answer, b".")
    os.read(asked, 1)
    os.fork() and os.write(answer, b".")
    time.sleep(600)

def child():
    os.fork() or sleeper()

def orphan():
    if not (parent := os.fork()):
        child()
        os._exit(0)
    os.waitpid(parent, 0)

def in_thread(action):
    threading.Thread(target=lambda: (action(), time.sleep(600))).start()

def listed_once_asleep():
    while True:
        time.sleep(0.02)
        if not processes.pids_if_any_ran() and all(map(is_asleep, processes.pids())):
            return processes.pids()

def is_asleep(pid):
    return open(f"/proc/{pid}/stat").read().rpartition(") ")[2][0] == "S"

if not (job := os.fork()):
    os.setpgid(0, 0)
    %s
    time.sleep(600)
try:
    os.read(answered, 1)
    before = listed_once_asleep()
    os.write(ask, b".")
    os.read(answered, 1)
    while not all(map(is_asleep, processes.pids())):
        time.sleep(0.02)
    print(len(before), len(processes.pids_if_any_ran()), len(listed_once_asleep()))
finally:
    os.killpg(job, signal.SIGKILL)
"""


@pytest.mark.parametrize(
    ("spawn", "count"),
    [
        ("sleeper()", 1),
        ("in_thread(sleeper)", 1),
        ("child()", 2),
        ("in_thread(child)", 2),
        ("orphan()", 2),
    ],
)
def test_the_next_poll_sees_a_fork_by_any_part_of_a_sleeping_job(spawn, count):
    said = subprocess.check_output([sys.executable, "-c", SUPERVISOR % spawn], timeout=120)
    assert [int(word) for word in said.split()] == [count, count + 1, count + 1]
