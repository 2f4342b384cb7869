"""A process that does a job's imports once, and then forks a supervisor for each job."""

import gc
import importlib
import os
import socket
import sys
import tempfile
from pathlib import Path

from warpgrade.sandbox.environment import job_environment
from warpgrade.sandbox.forkserver import FORK
from warpgrade.sandbox.supervisor.launch import run_job


def _serve(judge: socket.socket) -> int:
    """Answer fork and reap requests. Only a new supervisor returns, with its control socket."""
    while True:
        request, descriptors, _, _ = socket.recv_fds(judge, 8192, 2)
        if not request:
            os._exit(0)
        kind, detail = request[:1], request[1:]
        if kind != FORK:
            pid = os.waitpid(int(detail), 0)[0]
        elif not (pid := os.fork()):
            judge.close()
            return _become_supervisor(os.fsdecode(detail), *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        judge.send(str(pid).encode())


def _become_supervisor(scratch: str, control: int, stderr: int) -> int:
    os.setsid()
    os.dup2(stderr, 2)
    os.close(stderr)
    folders = (Path(os.environ[name]) for name in ("WARPGRADE_CACHE", "WARPGRADE_TOOLCHAINS"))
    os.environ.update(job_environment(scratch, *folders))
    tempfile.tempdir = None
    return control


if __name__ == "__main__":
    link = socket.socket(fileno=int(sys.argv.pop()))
    importlib.import_module(f"{sys.argv.pop()}.preload").preload()
    gc.freeze()
    run_job(str(_serve(link)))
