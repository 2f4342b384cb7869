"""Entry point of the runner process, started by a sandbox."""

import contextlib
import os
import signal
import sys
from pathlib import Path

from warpgrade.device.client import DeviceClient
from warpgrade.errors import GraderError
from warpgrade.protocol import Channel, ChannelClosed
from warpgrade.protocol.runner import Call, Load, Overtime, Prepare, Ready
from warpgrade.runner.preload import compile_sample, forwarder, preload
from warpgrade.runner.submission import Submission
from warpgrade.sandbox.interface import inherited_sockets


def serve(judge: Channel, device: Channel) -> None:
    first = judge.receive(Prepare)
    _prepare(first)
    gpu = forwarder()
    gpu.connect(DeviceClient(device))
    submission = Submission(gpu, first.languages[0])
    code = gpu.code
    signal.signal(
        signal.SIGALRM,
        lambda *_: judge.send(Overtime(code.running(), code.is_compiling, code.timesheet.spent())),
    )
    judge.send(Ready())
    while True:
        request = judge.receive(Load | Call)
        code.timesheet.restart()
        outcome = (submission.load if isinstance(request, Load) else submission.call)(request)
        judge.send(outcome)


def _prepare(request: Prepare) -> None:
    """If this fails, the judge shows the last line of output as the grader's own fault."""
    if request.prove:
        compile_sample(request.languages[0])  # First, since `preload` hides why an import failed.
    try:
        preload(request.languages)
    except ModuleNotFoundError as error:
        sys.exit(
            f"its Python has no module {error.name}. With Docker, run `warpgrade image build`. "
            "Otherwise run `warpgrade doctor`."
        )
    except GraderError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    # `python -m` puts the scratch folder first, where a student's file could shadow a library.
    sys.path[:] = [entry for entry in sys.path if Path(entry).absolute() != Path.cwd()]
    sockets = inherited_sockets()
    with contextlib.suppress(ChannelClosed):
        serve(Channel(sockets["judge"]), Channel(sockets["device"]))
    # Skip any threads and exit handlers that the submission left behind.
    os._exit(0)
