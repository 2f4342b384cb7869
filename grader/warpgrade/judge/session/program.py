"""A submission loaded on a session. The judge writes its inputs and reads its outputs itself."""

import contextlib
import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from warpgrade.dtypes import kind_of, numpy_dtype
from warpgrade.exercise.signature import cpp_parameters, size_names
from warpgrade.exercise.spec import Spec
from warpgrade.findings import Fault, Finding, Place
from warpgrade.judge import rules
from warpgrade.judge.harness.answer import NOT_REPLAYED, Answer, WrongOutput
from warpgrade.judge.harness.arguments import UNWRITTEN_BYTE, Arguments, Layout
from warpgrade.judge.scope import Scope
from warpgrade.judge.session import host_arrays, steering
from warpgrade.judge.session.connection import GARBLED, Connection, first_error
from warpgrade.judge.session.processes import Session
from warpgrade.judge.session.returned import Returned
from warpgrade.judge.session.steering import Reads
from warpgrade.languages import LIBRARIES
from warpgrade.languages.cuda import CUDA
from warpgrade.protocol import commands as cmd
from warpgrade.protocol import control
from warpgrade.protocol.ledger import Ledger
from warpgrade.protocol.order import Order
from warpgrade.protocol.runner import Call, DeviceArray, HostArray, Load, Outcome, TimeSpent
from warpgrade.protocol.tracing import HostElement, Provenance
from warpgrade.runner.frontends.availability import (
    language_of,
    require_working_language,
    toolchains_of,
)
from warpgrade.submission import Submission
from warpgrade.submission.definitions import reduced_to
from warpgrade.text import source_line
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

    def __init__(self, session: Session, spec: Spec, scope: Scope | None = None) -> None:
        self.on_card = session.ready().kind == "cuda"
        self.spec, self.scope = spec, scope or Scope()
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
        self._returned = Returned(Outcome())
        self._has_untraced_output = False
        self._reads = Reads(Ledger(), (), None)
        """Of the latest recording."""
        self.test = ""
        """The name of the test that is running."""
        self.steers = False
        """Whether the host read only control values in the latest `record`, and read some."""
        self.has_new_inputs = False
        """Whether any replay has had other inputs than its recording."""
        self.returns_data = False
        """Whether any recorded call has returned something that came from the device."""
        self._host_work: Finding | None = None
        """With host arrays, the finding to report if the latest recording replays wrongly."""
        self.tested_kernels: set[str] = set()
        """Digests of the kernels that have run in a test, and so in their checked build."""

    @property
    def is_replayed(self) -> bool:
        return self.spec.is_replayed and bool(self.spec.outputs or self.scope.returned)

    def load(self, submission: Submission) -> None:
        self.configure(checks=True, counters=False)
        files, main = submission.program_files, submission.main
        language = language_of(files, main)
        self._connection.language = language
        self._is_compiled = language is CUDA
        if not self._is_compiled:
            self._unchecked = toolchains_of(files, main)
        if language.autotuner and any(map(language.autotuner.search, files.values())):
            self._least_time_factor = TUNING_TIME_FACTOR
        error = self._try_loading(submission, files)
        if error and error.file and error.line and self.spec.part:
            # Another part's code must not cost this part's points.
            own = {name: files[name] for name in (main, *submission.harness.drivers)}
            reduced = reduced_to(self.spec.entry, own, Place(error.file, error.line))
            if reduced != own:
                files |= reduced
                is_gone = not source_line(files.get(error.file, ""), error.line).strip()
                later = self._try_loading(submission, files)
                error = later if later is None or is_gone else error
        if error:
            if self._is_compiled:
                # A header that has lost its contents shows as an error at the student's line.
                INSTALLABLE[CUDA.name].require_undamaged(by_size=True)
            raise Fault(error, fatal=True)

    def configure(self, *, checks: bool, counters: bool, at_speed_size: bool = False) -> None:
        self._allow(SPEED_SIZE_TIME_FACTOR if at_speed_size else 1)
        checks = checks and self.spec.checks
        self._settings = control.Configure(checks, counters, self.instruction_budget)
        self._device(self._settings)

    def call(self, arguments: Arguments, order: Order | None = None) -> Answer:
        call = self._place(arguments)
        with self._running(order=order):
            outcome = self._ask(call)
        return self._answer(arguments, outcome)

    def record(self, arguments: Arguments) -> Answer:
        answer = self._record(arguments)
        is_read = rules.way_to_host([answer.ledger]) is not None
        if self.spec.host_arrays:
            is_control = (entry.size <= control.CONTROL_BYTES for entry in self._reads.downloads)
            self.steers = self.scope.host_steers and any(is_control)
        else:
            self.steers = is_read and not self._reads.excess()
        return answer

    def steer(
        self, arguments: Arguments, *, plain: bool = False, order: Order | None = None
    ) -> Answer:
        """Repeat a recorded call that `steers`, with the host. It must do no more than steer."""
        answer = self._record(arguments, plain=plain, order=order)
        returned, downloads = self._reads.returned, self._reads.downloads
        watched = returned.sources if returned else set()
        if self.spec.host_arrays:
            if self._has_untraced_output or (returned and not returned.is_copied):
                raise Fault(self._host_work or GARBLED)
            watched |= {n for n, it in enumerate(downloads) if it.size > control.CONTROL_BYTES}
        elif excess := self._reads.excess():
            raise Fault(excess)
        outputs = (
            *self._spans(arguments, self.spec.outputs),
            *(returned.spans if returned else ()),
        )
        if work := self._device(control.FindHostWork(outputs, tuple(sorted(watched)), order)):
            raise Fault(steering.work_on_host(work))
        return answer

    def replay(
        self, arguments: Arguments, *, plain: bool = False, order: Order | None = None
    ) -> Answer:
        """Repeat what the device recorded, on the contents of these arguments."""
        replay = self._replay_of(arguments, plain, order)
        outcome = host_arrays.outcome(self.spec, arguments, self._device(replay))
        return self._answer(arguments, outcome, is_replay=True)

    def work_on_host(self) -> Finding | None:
        """The likely cause, if the latest recording replays wrongly."""
        return self._host_work if self.spec.host_arrays else self._reads.excess()

    def round_trip(self) -> Finding | None:
        """The finding for the latest recording, if it turns out that it cannot be replayed."""
        return self._reads.round_trip() if self.scope.ragged and not self.spec.host_arrays else None

    def end_runner(self) -> None:
        """After this, only the latest recording can be run."""
        self._device(control.DisconnectRunner())
        self._has_runner = False
        self._connection.end_runner()

    def find_origin(self, wrong: WrongOutput, index: tuple[int, ...]) -> Provenance | None:
        """Make the call again, and ask the virtual GPU where one element came from.

        Once the runner has ended, the latest recording must be of this call's shapes.
        """
        name, values = wrong.mismatch.name, wrong.got
        if self._has_runner:
            answer = self.record(wrong.call)
            values = np.asarray(answer[name] if name in self.spec.outputs else answer.returned)
        if values.shape != wrong.got.shape or kind_of(values) not in "biufc":
            return None
        if not np.array_equal(values[index], wrong.got[index], equal_nan=True):
            return None
        flat, size = values.reshape(-1), values.itemsize
        at = int(np.ravel_multi_index(index, values.shape)) if index else 0
        before, after = flat[max(at - _NEIGHBOURS, 0) : at], flat[at + 1 :][:_NEIGHBOURS]
        returned = next((span.address for span in self._returned.spans), None)
        start = self._addresses.get(name) if name in self.spec.outputs else returned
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

    def _try_loading(self, submission: Submission, files: Mapping[str, str]) -> Finding | None:
        harness, spec = submission.harness, self.spec
        encoded = {name: text.encode(errors="replace") for name, text in files.items()}
        provided = tuple(files.keys() - submission.files.keys() - harness.drivers.keys())
        request = Load(
            encoded, submission.main, tuple(spec.arguments), cpp_parameters(spec), spec.entry,
            harness.driver, harness.needs, provided,
        )  # fmt: skip
        self._allow(BUILD_TIME_FACTOR if self._is_compiled else 1)
        outcome = self._ask(request)
        self._allow(1)
        # Top-level code runs on import. It is not graded, but an exception there is fatal.
        ledger = self._device(control.ReadLedger())
        return first_error(Ledger(), outcome) and (first_error(ledger, outcome) or GARBLED)

    def _record(
        self, arguments: Arguments, *, plain: bool = False, order: Order | None = None
    ) -> Answer:
        spec, call = self.spec, self._place(arguments)
        is_traced = spec.returns and self.scope.returned
        self._device(control.StartRecording(bool(spec.host_arrays) or is_traced))
        with self._running(plain=plain, order=order):
            outcome = self._ask(call)
        self._device(control.StopRecording())
        answer = self._answer(arguments, outcome)
        kinds = Counter(entry.kind for entry in answer.ledger.entries)
        copies = sum(kinds[each] for each in ("upload", "download", "copy", "fill"))
        self._connection.replayed = TimeSpent(launches=kinds["launch"], copies=copies)
        inputs = self._spans(arguments, spec.arguments.keys() - spec.outputs.keys())
        launches = None if self.scope.launches is None else self.scope.launches.get(self.test, 0)
        self._reads = Reads(answer.ledger, inputs, self._returned if is_traced else None, launches)
        if returned := self._reads.returned:
            returned.trace(self._device(control.ReadDownloads()))
            could_follow = self._reads.downloads and not spec.host_arrays
            self.returns_data |= bool(returned.on_device or returned.sources or could_follow)
        if spec.host_arrays:
            untraced = self._device(host_arrays.trace(spec, arguments, answer))
            self._has_untraced_output = any(untraced.output_bytes)
            is_made = bool(returned and not returned.is_copied)
            self._host_work = host_arrays.work_on_host(spec, untraced, is_returned=is_made)
        return answer

    @contextlib.contextmanager
    def _running(self, *, plain: bool = False, order: Order | None = None) -> Iterator[None]:
        if plain or order:
            self._device(dataclasses.replace(self._settings, plain=plain, order=order))
        yield  # After a fault in the runner, there is no device to reset.
        if plain or order:
            self._device(self._settings)

    def _spans(self, arguments: Arguments, names: Iterable[str]) -> tuple[cmd.Span, ...]:
        on_device = (name for name in names if name in self._addresses)
        return tuple(
            cmd.Span(self._addresses[it], arguments.layouts[it].nbytes) for it in on_device
        )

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

    def _answer(self, arguments: Arguments, outcome: Outcome, *, is_replay: bool = False) -> Answer:
        if first_error(Ledger(), outcome):
            ledger = self._read_ledger()
            raise Fault(first_error(ledger, outcome) or GARBLED, among=ledger.findings)
        self._device(cmd.Synchronize())
        contents = self._host_contents(arguments, outcome)
        for name, address in self._addresses.items():
            contents[name] = self._download(address, arguments.layouts[name])
        returned = self._returned_value(outcome, is_replay=is_replay)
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

    def _returned_value(self, outcome: Outcome, *, is_replay: bool) -> Any:
        if not self.spec.returns:
            return outcome.returned
        if not is_replay:
            self._returned = Returned(outcome)
            return self._returned.value(self._download)
        if not (recorded := self._reads.returned):
            return NOT_REPLAYED
        downloads = self._device(control.ReadDownloads()) if recorded.sources else None
        return recorded.value(self._download, downloads)


def _changed_input(name: str, layout: Layout, given: bytes, found: bytes) -> Finding:
    byte = int((np.frombuffer(given, np.uint8) != np.frombuffer(found, np.uint8)).argmax())
    index = np.unravel_index(byte // np.dtype(layout.dtype).itemsize, layout.shape)
    return Finding(
        "rule",
        f"Your program changed its input: {name}[{', '.join(map(str, index))}] was "
        f"{layout.view(given)[index]!s} and is now {layout.view(found)[index]!s}. "
        "Inputs must be left as they are; keep working values in memory of your own.",
    )
