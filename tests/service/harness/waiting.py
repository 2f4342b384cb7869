"""Waiting for conditions instead of sleeping for a fixed time."""

import socket
import time

TIMEOUT_SECONDS = 300


def until(condition, what, seconds=TIMEOUT_SECONDS):
    """Poll `condition`, and return its first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.2)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
