"""Runs each `check_` function of a program in one process, since importing PyTorch is slow.

A line that should get a finding ends with `# <- kind`.
"""

import contextlib
import json
import traceback


def run_all(namespace):
    failures = {}
    for name, check in list(namespace.items()):
        if name.startswith("check_"):
            try:
                check()
                failures[name] = ""
            except Exception:
                failures[name] = traceback.format_exc()
    print(json.dumps(failures))


@contextlib.contextmanager
def raises(kind, words):
    try:
        yield
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__} was raised")
