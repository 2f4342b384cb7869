"""Entry point of the runner process, started by a sandbox."""

import contextlib
import os
import signal
import sys
from pathlib import Path

from warpgrade.device.client import DeviceClient
from warpgrade.protocol import Channel, ChannelClosed
from warpgrade.protocol.runner import Call, Load, Overtime, Prepare, Ready
from warpgrade.runner.preload import preload
from warpgrade.sandbox.child import inherited_sockets


def serve(judge: Channel, device: Channel) -> None:
    gpu = preload()
    gpu.connect(DeviceClient(device))
    from warpgrade.runner.submission import Submission

    submission = Submission(gpu)
    signal.signal(signal.SIGALRM, lambda *_: judge.send(Overtime(gpu.code.running())))
    judge.send(Ready())
    while True:
        request = judge.receive(Prepare | Load | Call)
        if isinstance(request, Prepare):
            from warpgrade.runner.rehearsal import rehearse

            rehearse(request)
            continue
        outcome = (submission.load if isinstance(request, Load) else submission.call)(request)
        judge.send(outcome)


if __name__ == "__main__":
    # `python -m` puts the scratch folder first, where a student's file could pass for a library.
    sys.path[:] = [entry for entry in sys.path if Path(entry).absolute() != Path.cwd()]
    sockets = inherited_sockets()
    with contextlib.suppress(ChannelClosed):
        serve(Channel(sockets["judge"]), Channel(sockets["device"]))
    # The submission may have left threads running, or handlers for the exit.
    os._exit(0)
