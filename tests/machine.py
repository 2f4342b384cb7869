"""What a test does when the machine lacks a tool that it needs."""

import os

import pytest


def lacking(reason):
    """Skips, except in CI, which must install everything."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
