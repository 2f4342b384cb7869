"""The supervisor forks, and its child becomes the job: one interpreter's start serves both."""

import sys

from warpgrade.sandbox.supervisor.launch import run_job

if __name__ == "__main__":
    run_job(sys.argv.pop())
