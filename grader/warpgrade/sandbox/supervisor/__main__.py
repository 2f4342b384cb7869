"""Entry point of the supervisor. It forks the job, so one interpreter start-up serves both."""

import sys

from warpgrade.sandbox.supervisor.launch import run_job

if __name__ == "__main__":
    run_job(sys.argv.pop())
