"""Runs a program with the real Triton and PyTorch, but with no part of Warpgrade."""

import os
import sys

# PyPI's build of PyTorch is installed without the libraries of CUDA that it names.
_START = """
import os, runpy, sys
sys.setdlopenflags(os.RTLD_LAZY)
sys.path.insert(0, sys.argv.pop(1))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def bare_command(environment, program, *arguments):
    return [sys.executable, "-c", _START, *map(str, (environment.packages, program, *arguments))]


def interpreting():
    """The variables under which Triton interprets its kernels."""
    return os.environ | {"TRITON_INTERPRET": "1"}
