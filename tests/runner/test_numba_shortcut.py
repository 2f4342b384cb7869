"""A kernel's later launches go past Numba, and must come out as if they had not."""

PRELUDE = """
import numpy as np
from numba import cuda

@cuda.jit
def mix(a, flag, small, scale, count, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i, 0] * scale + count + small + flag

def arrays():
    return cuda.to_device(np.arange(24.0).reshape(8, 3)), cuda.device_array(8)

def numbers(n):
    return n % 2 == 0, np.int8(-n), np.float32(n / 2), -(2**40) * n
"""

SAME_COMMANDS = """
from warpgrade.runner.frontends.numba.shortcut import Shortcut
from warpgrade.runner.preload import forwarder

def solve():
    gpu, (a, out), stream, sent, taken = forwarder(), arrays(), cuda.stream(), [], []
    views = [a, a[::2], a[4:], a[:, 1:]]

    def launches():
        for n in range(24):
            view = views[n // 2 % 4]
            launch = mix[1 + n % 2, 4, stream if n % 3 else 0, 16 * (n % 5)]
            launch(view, *numbers(n), out[:4])
            launch(view, *numbers(n + 1), out) if n % 2 == 0 else None
            cuda.synchronize()

    launches()
    execute, launch = gpu._device.execute, Shortcut.launch
    gpu._device.execute = lambda command: (sent[-1].append(command), execute(command))[1]
    try:
        # Through `eval`, it is no line of this file, so launches keep their own.
        noting = eval("lambda *it: taken.append(launch(*it)) or taken[-1]", locals())
        for way in (noting, lambda *_: False):
            Shortcut.launch = way
            sent.append([])
            launches()
    finally:
        Shortcut.launch = launch
        del gpu._device.execute
    assert taken == 36 * [True], taken
    for short, long in zip(*sent, strict=True):
        assert short == long, [it for it in vars(short).items() if it not in vars(long).items()]
"""


def test_the_device_gets_the_same_commands(runner):
    runner.grade(PRELUDE + SAME_COMMANDS).assert_clean()


def test_a_later_launch_that_fails_raises_what_a_first_one_does(runner):
    source = """
def solve():
    (a, out), raised = arrays(), []
    for threads in (2048, 8, 2048, 8):
        try:
            mix[1, threads](a, *numbers(1), out)
        except Exception as error:
            raised.append((type(error), str(error)))
    assert len(raised) == 2 and raised[0] == raised[1], raised
"""
    graded = runner.grade(PRELUDE + source)
    assert graded.outcome.findings == ()
    assert len(graded.ledger.launches) == 2


def test_a_later_launch_has_its_own_line_and_names(runner):
    source = """
def solve():
    a, out = arrays()
    for _ in range(3):
        mix[1, 8](a, *numbers(1), out)
    mix[0, 8](a, *numbers(1), out)  # <- here
"""
    runner.grade(PRELUDE + source).assert_blames("invalid-launch", "at least 1")


def test_a_host_array_is_still_copied_both_ways(runner):
    source = """
def solve():
    (a, out), on_host = arrays(), np.zeros(8)
    for target in (out, out, on_host):
        mix[1, 8](a, *numbers(2), target)
    assert (on_host == out.copy_to_host()).all()
"""
    runner.grade(PRELUDE + source).assert_clean()
