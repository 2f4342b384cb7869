"""The device process: answers the judge on one channel and the runner on another."""

import contextlib
import dataclasses
import functools
import select
from typing import Any

from warpgrade.device.backend import Backend, DeviceFault, Tracer
from warpgrade.device.client import Failure
from warpgrade.device.context import Context
from warpgrade.protocol import Channel, ChannelClosed, ProtocolError, control
from warpgrade.protocol.commands import Command, Describe, DeviceError, DeviceInfo, ProgramCommand
from warpgrade.protocol.packing import pack
from warpgrade.protocol.tracing import Provenance

# A runner that stops in the middle of a message must not keep the judge waiting for ever.
RUNNER_MESSAGE_SECONDS = 120.0
_JUDGE_COMMAND = control.ControlCommand | ProgramCommand


def open_backend(request: control.Open, runner: Channel | None = None) -> Backend:
    if request.kind == "cuda":
        from warpgrade.device.cuda.backend import CudaBackend

        return CudaBackend()
    from warpgrade.device.virtual.backend import VirtualBackend
    from warpgrade.device.virtual.capacity import spare_device_bytes

    if request.is_interactive and runner:
        return VirtualBackend(request.card, request.devices, spare_device_bytes(), runner.send)
    return VirtualBackend(request.card, request.devices)


class Server:
    def __init__(
        self, context: Context, judge: Channel, runner: Channel, request: control.Open
    ) -> None:
        self._context = context
        self._request = request
        self._judge = judge
        self._channels = [judge, runner]
        self._serving_runner = True
        self._settings = control.Configure()

    def serve(self) -> None:
        """Serve until the judge disconnects. It has priority, so a busy runner cannot starve it."""
        judge, _ = numbers = [channel.fileno() for channel in self._channels]
        while True:
            is_serving = self._serving_runner and len(self._channels) > 1
            if judge in select.select(numbers if is_serving else [judge], (), ())[0]:
                command = self._judge.receive(_JUDGE_COMMAND)
                self._judge.send(self._answer_judge(command))
            else:
                self._answer_runner(self._channels[1])

    def _answer_judge(self, command: Command[Any]) -> Any:
        reply = _reply_or_failure(self._execute_control, command)
        no_room = isinstance(reply, Failure) and reply.code == "CUDA_ERROR_OUT_OF_MEMORY"
        # The virtual GPU has the same memory everywhere, so only a real card can be at fault.
        if no_room and self._request.kind == "cuda" and not self._context.holds_much_memory():
            raise DeviceFault(f"the card has no room for the grader's arrays: {reply.message}.")
        return reply

    def _answer_runner(self, runner: Channel) -> None:
        try:
            command = runner.receive(ProgramCommand, RUNNER_MESSAGE_SECONDS)
            reply = _reply_or_failure(self._context.execute, command)
            if self._request.is_interactive and self._context.set_findings_aside(command):
                runner.send(control.HasFindings(), RUNNER_MESSAGE_SECONDS)
            runner.send(reply and _cap_capability(reply, self._request), RUNNER_MESSAGE_SECONDS)
        except (ChannelClosed, ProtocolError, TimeoutError):
            self._disconnect_runner()

    def _disconnect_runner(self) -> None:
        while len(self._channels) > 1:
            self._channels.pop().close()

    def _execute_control(self, command: Command[Any]) -> Any:
        context = self._context
        match command:
            case control.Configure():
                self._settings = command
                context.backend.configure(command)
            case control.AnswerRunner(runner=serving):
                self._serving_runner = serving
            case control.StartRecording(keep_downloads=keep_downloads):
                context.start_recording(keep_downloads)
            case control.StopRecording():
                context.stop_recording()
            case control.DisconnectRunner():
                self._disconnect_runner()
            case control.ReadDownloads():
                return context.downloads()
            case control.FindHostWork():
                return self._find_host_work(command)
            case control.TraceHost():
                return context.trace_host(command)
            case control.Replay():
                return self._replay(command, self._settings)
            case control.Follow(thread=thread):
                return self._tracer().follow(thread)
            case control.FindOrigin():
                return self._find_origin(command)
            case control.TimeReplay(inputs=inputs):
                return context.time_replay(inputs)
            case control.ReadLedger():
                return pack(context.read_ledger())
            case _:
                return context.execute_for_judge(command)
        return None

    def _replay(self, command: control.Replay, settings: control.Configure) -> tuple[bytes, ...]:
        backend = self._context.backend
        backend.configure(dataclasses.replace(settings, plain=command.plain, order=command.order))
        try:
            return self._context.replay(command.inputs, command.host_inputs)
        finally:
            backend.configure(self._settings)

    def _find_host_work(self, command: control.FindHostWork) -> control.HostWork | None:
        backend, budget = self._context.backend, self._settings.instruction_budget
        backend.configure(control.Configure(instruction_budget=budget, order=command.order))
        try:
            return self._context.find_host_work(command)
        finally:
            backend.configure(self._settings)

    def _find_origin(self, command: control.FindOrigin) -> Provenance | None:
        settings = dataclasses.replace(self._settings, checks=True, counters=False)

        def replay() -> None:
            try:
                self._replay(command.replay, settings)
            finally:
                self._context.read_ledger()  # These replays are no part of any answer.

        return self._tracer().find_origin(command, replay)

    def _tracer(self) -> Tracer:
        if not isinstance(backend := self._context.backend, Tracer):
            raise DeviceError("CUDA_ERROR_NOT_SUPPORTED", "only the virtual GPU can trace kernels")
        return backend


def _cap_capability(reply: Any, request: control.Open) -> Any:
    if not isinstance(reply, DeviceInfo) or request.compute_capability is None:
        return reply
    capability = min(reply.compute_capability, request.compute_capability)
    return dataclasses.replace(reply, compute_capability=capability)


def _reply_or_failure(action: Any, command: Command[Any]) -> Any:
    try:
        return action(command)
    except DeviceError as error:
        return Failure(error.code, str(error))


def serve(judge: Channel, runner: Channel) -> None:
    with contextlib.suppress(ChannelClosed):
        request = judge.receive(control.Open)
        backend = _reply_or_failure(functools.partial(open_backend, runner=runner), request)
        if isinstance(backend, Failure):
            judge.send(backend)
            return
        judge.send(backend.execute(Describe()))
        Server(Context(backend, request.memory_bytes), judge, runner, request).serve()
