"""Verifies many exercises. pytest keeps its state in the process, so each job is a process."""

import contextlib
import multiprocessing
import signal
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.util import Finalize
from pathlib import Path

from warpgrade.authoring.verify.checks import verify_exercise
from warpgrade.authoring.verify.verification import Options, Verification
from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.sandbox.forkserver import warm_starts


def verify_all(
    folders: Sequence[Path], options: Options, jobs: int
) -> Generator[Verification, None, None]:
    """In the order of `folders`."""
    ensure_warm()
    jobs = min(jobs, len(folders))
    if jobs <= 1:
        with warm_starts():
            yield from (verify_exercise(folder, options) for folder in folders)
        return
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_job) as pool:
        try:
            yield from pool.map(verify_exercise, folders, [options] * len(folders))
        except BaseException:
            # Or leaving the block would wait for every exercise that has been handed out.
            for job in set(multiprocessing.active_children()) - others:
                job.terminate()
            raise


def _start_job() -> None:
    """The parent alone answers Ctrl-C. A job's sandboxes end when the job does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lifetime = contextlib.ExitStack()
    lifetime.enter_context(warm_starts())
    Finalize(None, lifetime.close, exitpriority=0)
