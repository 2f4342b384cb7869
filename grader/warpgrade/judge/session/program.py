"""A submission loaded on a session. The judge writes its inputs and reads its outputs itself."""

import dataclasses
import json
import typing
from collections import Counter
from typing import Any

import numpy as np

from warpgrade.dtypes import kind_of, numpy_dtype
from warpgrade.exercise.signature import cpp_parameters, size_names
from warpgrade.exercise.spec import Dtype, Spec
from warpgrade.findings import Fault, Finding
from warpgrade.judge import rules
from warpgrade.judge.harness.answer import NOT_REPLAYED, Answer, WrongOutput
from warpgrade.judge.harness.arguments import UNWRITTEN_BYTE, Arguments, Layout
from warpgrade.judge.session import host_arrays
from warpgrade.judge.session.connection import GARBLED, Connection, first_error
from warpgrade.judge.session.processes import MAX_RUNNER_REPLY_BYTES, Session
from warpgrade.languages import LIBRARIES
from warpgrade.languages.cuda import CUDA
from warpgrade.protocol import commands as cmd
from warpgrade.protocol import control
from warpgrade.protocol.ledger import Ledger
from warpgrade.protocol.order import Order
from warpgrade.protocol.runner import Call, DeviceArray, HostArray, Load, Outcome, Scalar, TimeSpent
from warpgrade.protocol.tracing import HostElement, Provenance
from warpgrade.runner.frontends.availability import (
    language_of,
    require_working_language,
    toolchains_of,
)
from warpgrade.submission import Submission
from warpgrade.toolchains.optional import INSTALLABLE, Installable

SPEED_SIZE_TIME_FACTOR = 3
"""A call at the speed size gets this many times the spec's time limit."""
BUILD_TIME_FACTOR = 3
"""So does loading a submission in a compiled language, which builds all of its kernels at once."""
TUNING_TIME_FACTOR = 6
"""For every step of a program with an autotuner, which may compile many builds in any call."""
MAX_RUNNER_ADVICE = 20
_NEIGHBOURS = 8
"""How many elements on each side identify one that is on the host."""


class Program:
    """Every method may raise `Fault`."""

    def __init__(self, session: Session, spec: Spec) -> None:
        self.on_card = session.ready().kind == "cuda"
        self.spec = spec
        self.instruction_budget = control.Configure.instruction_budget
        self._connection = Connection(session, spec.time_limit)
        self._device = self._connection.device
        self._addresses: dict[str, int] = {}
        self._printed: list[str] = []
        self._advice: list[Finding] = []
        """From the runner, and not yet part of an answer."""
        self._settings = control.Configure()
        self._is_compiled = False
        self._unchecked: list[Installable] = []
        """The toolchains that run inside the runner, and have not been checked for damage."""
        self._least_time_factor = 1
        self._has_runner = True
        self._returned_address: int | None = None
        self.host_work: Finding | None = None
        """With host arrays, the finding to report if the latest recording replays wrongly."""
        self.tested_kernels: set[str] = set()
        """Digests of the kernels that have run in a test, and so in their checked build."""

    def load(self, submission: Submission) -> None:
        self.configure(checks=True, counters=False)
        files = {name: text.encode(errors="replace") for name, text in submission.files.items()}
        language = language_of(submission.files, submission.main)
        self._connection.language = language
        self._is_compiled = language is CUDA
        if not self._is_compiled:
            self._unchecked = toolchains_of(submission.files, submission.main)
        if language.autotuner and any(map(language.autotuner.search, submission.files.values())):
            self._least_time_factor = TUNING_TIME_FACTOR
        self._allow(BUILD_TIME_FACTOR if self._is_compiled else 1)
        parameters = tuple(self.spec.arguments)
        outcome = self._ask(Load(files, submission.main, parameters, cpp_parameters(self.spec)))
        self._allow(1)
        # Top-level code runs on import. It is not graded, but an exception there is fatal.
        ledger = self._device(control.ReadLedger())
        if first_error(Ledger(), outcome):
            if self._is_compiled:
                # A header that has lost its contents shows as an error at the student's line.
                INSTALLABLE[CUDA.name].require_undamaged(by_size=True)
            raise Fault(first_error(ledger, outcome) or GARBLED, fatal=True)

    def configure(self, *, checks: bool, counters: bool, at_speed_size: bool = False) -> None:
        self._allow(SPEED_SIZE_TIME_FACTOR if at_speed_size else 1)
        checks = checks and self.spec.checks
        self._settings = control.Configure(checks, counters, self.instruction_budget)
        self._device(self._settings)

    def call(self, arguments: Arguments, order: Order | None = None) -> Answer:
        call = self._place(arguments)
        if order:
            self._device(dataclasses.replace(self._settings, order=order))
        outcome = self._ask(call)
        if order:
            self._device(self._settings)
        return self._answer(arguments, outcome)

    def record(self, arguments: Arguments, *, keep_runner: bool) -> Answer:
        call = self._place(arguments)
        self._device(control.StartRecording(bool(self.spec.host_arrays)))
        outcome = self._ask(call)
        self._device(control.StopRecording(keep_runner))
        if not keep_runner:
            self._has_runner = False
            self._connection.end_runner()
        answer = self._answer(arguments, outcome)
        kinds = Counter(entry.kind for entry in answer.ledger.entries)
        copies = sum(kinds[each] for each in ("upload", "download", "copy", "fill"))
        self._connection.replayed = TimeSpent(launches=kinds["launch"], copies=copies)
        if self.spec.host_arrays:
            untraced = self._device(host_arrays.trace(self.spec, arguments, answer))
            self.host_work = host_arrays.work_on_host(self.spec, untraced)
        return answer

    def replay(
        self, arguments: Arguments, *, plain: bool = False, order: Order | None = None
    ) -> Answer:
        """Repeat what the device recorded, on the contents of these arguments."""
        replay = self._replay_of(arguments, plain, order)
        outcome = host_arrays.outcome(self.spec, arguments, self._device(replay))
        answer = self._answer(arguments, outcome)
        return dataclasses.replace(answer, _returned=NOT_REPLAYED) if self.spec.returns else answer

    def find_origin(self, wrong: WrongOutput, index: tuple[int, ...]) -> Provenance | None:
        """Make the call again, and ask the virtual GPU where one element came from.

        Once the runner has ended, the latest recording must be of this call's shapes.
        """
        name, values = wrong.mismatch.name, wrong.got
        if self._has_runner:
            answer = self.record(wrong.call, keep_runner=True)
            values = np.asarray(answer[name] if name in self.spec.outputs else answer.returned)
        if values.shape != wrong.got.shape or kind_of(values) not in "biufc":
            return None
        if not np.array_equal(values[index], wrong.got[index], equal_nan=True):
            return None
        flat, size = values.reshape(-1), values.itemsize
        at = int(np.ravel_multi_index(index, values.shape)) if index else 0
        before, after = flat[max(at - _NEIGHBOURS, 0) : at], flat[at + 1 :][:_NEIGHBOURS]
        start = self._addresses.get(name) if name in self.spec.outputs else self._returned_address
        element = start + at * size if start else HostElement(before.tobytes(), after.tobytes())
        value = flat[at : at + 1].tobytes()
        dtypes = {layout.dtype for layout in wrong.call.layouts.values()}
        two_byte = [dtype for dtype in dtypes if numpy_dtype(dtype).itemsize == 2]
        types = values.dtype.name, two_byte[0] if len(two_byte) == 1 else ""

        def ask(*, plain: bool) -> Provenance | None:
            replay = self._replay_of(wrong.call, plain, None)
            return self._device(control.FindOrigin(replay, element, value, *types))

        # A checked build knows more names, but may round otherwise than the one that ran.
        ran_plain = self._settings.counters or not self._settings.checks
        return ask(plain=False) or (ask(plain=True) if ran_plain else None)

    def time(self, arguments: Arguments | None) -> float:
        """Time a replay in seconds. With no arguments, the previous replay's are used."""
        return self._device(control.TimeReplay(self._uploads(arguments) if arguments else ()))

    def take_printed(self) -> str:
        printed, self._printed = "".join(self._printed), []
        return printed

    def _allow(self, time_factor: int) -> None:
        self._connection.seconds = self.spec.time_limit * max(time_factor, self._least_time_factor)

    def _ask(self, request: Load | Call) -> Outcome:
        # Between calls the device ignores the runner, so its threads cannot affect a replay.
        self._device(control.AnswerRunner(runner=True))
        try:
            outcome = self._connection.runner(request)
        except Fault:
            self._rule_out_damage()
            raise
        self._device(control.AnswerRunner(runner=False))
        toolchain = INSTALLABLE.get(outcome.failed_import or "")
        if toolchain and self._is_compiled == (toolchain.language is CUDA):
            toolchain.require_undamaged()
            self._connection.require_working_compiler(toolchain)
        elif outcome.failed_import in LIBRARIES:
            require_working_language(outcome.failed_import)
        elif first_error(Ledger(), outcome):
            self._rule_out_damage()
        self._printed.append(outcome.printed)
        advice = [finding for finding in outcome.findings if finding.severity == "advice"]
        self._advice += advice[:MAX_RUNNER_ADVICE]
        return outcome

    def _rule_out_damage(self) -> None:
        """A library loads its files as it needs them, so damage can show as any failure."""
        while self._unchecked:
            if (toolchain := self._unchecked.pop()).is_installed:
                toolchain.require_undamaged()

    def _replay_of(self, arguments: Arguments, plain: bool, order: Order | None) -> control.Replay:
        on_host = host_arrays.inputs(self.spec, arguments)
        return control.Replay(self._uploads(arguments), on_host, plain, order)

    def _uploads(self, arguments: Arguments) -> tuple[cmd.Upload, ...]:
        contents = (each for each in arguments.contents.items() if each[0] in self._addresses)
        return tuple(cmd.Upload(self._addresses[name], data) for name, data in contents if data)

    def _place(self, arguments: Arguments) -> Call:
        while self._addresses:
            self._device(cmd.Free(self._addresses.popitem()[1]))
        values = [
            arguments.scalars.get(name) or self._place_array(name, arguments)
            for name in self.spec.arguments
        ]
        return Call(tuple(values), tuple(arguments.sizes[name] for name in size_names(self.spec)))

    def _place_array(self, name: str, arguments: Arguments) -> DeviceArray | HostArray:
        declared, layout = self.spec.arguments[name], arguments.layouts[name]
        data = arguments.contents.get(name)
        blank = b"\0" if declared.role == "zeroed" else UNWRITTEN_BYTE
        if not declared.on_device:
            data = blank * layout.nbytes if data is None else data
            return HostArray(data, layout.dtype, layout.shape, declared.memory == "pinned")
        address = self._device(cmd.Allocate(max(layout.nbytes, 1), name=name))
        self._addresses[name] = address
        if data:
            self._device(cmd.Upload(address, data))
        elif layout.nbytes and (declared.role == "zeroed" or self.on_card):
            # On the virtual GPU, new memory holds this byte already and must stay unwritten.
            self._device(cmd.Fill(address, blank, layout.nbytes))
        return DeviceArray(address, layout.dtype, layout.shape)

    def _answer(self, arguments: Arguments, outcome: Outcome) -> Answer:
        if first_error(Ledger(), outcome):
            ledger = self._read_ledger()
            raise Fault(first_error(ledger, outcome) or GARBLED, among=ledger.findings)
        self._device(cmd.Synchronize())
        contents = self._host_contents(arguments, outcome)
        for name, address in self._addresses.items():
            contents[name] = self._download(address, arguments.layouts[name])
        returned = self._returned(outcome.returned)
        # Read last, since it is the download that reveals an output from unwritten memory.
        ledger = self._read_ledger()
        if finding := first_error(ledger) or rules.library_routine(self.spec, ledger):
            raise Fault(finding, among=ledger.findings)
        outputs = {name: arguments.layouts[name].view(contents[name]) for name in self.spec.outputs}
        for name, given in arguments.contents.items():
            if name not in outputs and contents[name] != given:
                raise Fault(_changed_input(name, arguments.layouts[name], given, contents[name]))
        return Answer(self.spec, arguments, outputs, returned, ledger)

    def _read_ledger(self) -> Ledger:
        """The device's ledger, with the runner's advice added to its findings."""
        ledger = self._device(control.ReadLedger())
        advice, self._advice = self._advice, []
        return dataclasses.replace(ledger, findings=(*advice, *ledger.findings))

    def _download(self, address: int, layout: Layout) -> bytes:
        return self._device(cmd.Download(address, layout.nbytes)) if layout.nbytes else b""

    def _host_contents(self, arguments: Arguments, outcome: Outcome) -> dict[str, bytes]:
        names = [name for name in arguments.layouts if name not in self._addresses]
        sizes = [arguments.layouts[name].nbytes for name in names]
        if sizes != [len(array.data) for array in outcome.host_arrays]:
            raise Fault(GARBLED)
        return {name: array.data for name, array in zip(names, outcome.host_arrays, strict=True)}

    def _returned(self, value: DeviceArray | HostArray | Scalar | None) -> Any:
        self._returned_address = value.address if isinstance(value, DeviceArray) else None
        if value is None or not self.spec.returns:
            return value
        try:
            if value.dtype not in (None, *typing.get_args(Dtype)):
                raise Fault(Finding("exception", f"solve cannot return a {value.dtype:.40} value."))
            if isinstance(value, Scalar):
                plain = json.loads(value.json)
                return plain if value.dtype is None else numpy_dtype(value.dtype).type(plain)
            layout = Layout(value.dtype, value.shape)
            if not 0 <= layout.nbytes <= MAX_RUNNER_REPLY_BYTES:
                raise Fault(Finding("exception", "solve returned an array that is too large."))
            if isinstance(value, HostArray):
                return layout.view(value.data)
            return layout.view(self._download(value.address, layout))
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise Fault(GARBLED) from error


def _changed_input(name: str, layout: Layout, given: bytes, found: bytes) -> Finding:
    byte = int((np.frombuffer(given, np.uint8) != np.frombuffer(found, np.uint8)).argmax())
    index = np.unravel_index(byte // np.dtype(layout.dtype).itemsize, layout.shape)
    return Finding(
        "rule",
        f"solve changed its input: {name}[{', '.join(map(str, index))}] was "
        f"{layout.view(given)[index]!s} and is now {layout.view(found)[index]!s}. "
        "Inputs must be left as they are; keep working values in memory of your own.",
    )
