"""Checks that the tests refuse a right answer that was computed on the host.

The submission that is tried reads its inputs, launches an empty kernel and writes the outputs from
the host. It need not know the task, since it is handed the reference's answer to each call.
"""

import dataclasses
import json
import pickle
from collections import defaultdict
from collections.abc import Iterable, Sequence

from warpgrade.authoring.verify.grader import SEED, EarlyExitTester, virtual_session
from warpgrade.authoring.verify.harmless import HARMLESS_FILE, Harmless, ReplayCheck
from warpgrade.authoring.verify.verification import Verification
from warpgrade.judge import scope
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.suite import Suite
from warpgrade.judge.outcomes import TestOutcome
from warpgrade.judge.request import no_progress
from warpgrade.judge.session.processes import Session
from warpgrade.judge.session.program import Program
from warpgrade.protocol.runner import Call, Scalar
from warpgrade.sandbox import Sandbox
from warpgrade.submission import Submission
from warpgrade.text import counted

_MAX_NAMED = 5
_SOURCE = """\
import pickle

import numpy as np
from numba import cuda
from numba.cuda.cudadrv import driver


@cuda.jit
def nothing():
    pass


def {entry}(*arguments):
    inputs, outputs, returned = pickle.loads(bytes.fromhex(arguments[-1]))
    for place, size in inputs.items():
        driver.device_to_host(np.empty(size, np.uint8), arguments[place], size)
    nothing[1, 1]()
    for place, data in outputs.items():
        values = np.frombuffer(data, np.uint8).copy()
        if isinstance(arguments[place], np.ndarray):
            arguments[place].reshape(-1).view(np.uint8)[:] = values
        else:
            driver.host_to_device(arguments[place], values, values.size)
    return returned
"""
_REMEDIES = {
    scope.NO_OTHER_INPUTS: (
        "Draw what decides the shapes in one call of rng, and the values in another."
    ),
    scope.FEW_HOST_BYTES: "Give it 4 KiB of inputs or more, drawn as random floats.",
    scope.RAGGED_ON_HOST: "Do that work in kernels, or say host_may_compute: true.",
    scope.RETURNED_VALUE: "Return a device array or a copy of one, or say host_may_compute: true.",
}


class _ToldProgram(Program):
    """Gets the reference's answer as one more argument."""

    def __init__(self, session: Session, reference: Program) -> None:
        super().__init__(session, reference.spec, dataclasses.replace(reference.scope, launches={}))
        self._reference = reference

    def _place(self, arguments: Arguments) -> Call:
        spec, answer = self.spec, self._reference.call(arguments)
        places = {name: place for place, name in enumerate(spec.arguments)}
        on_device = (name for name in arguments.contents if spec.arguments[name].on_device)
        inputs = {
            places[name]: size for name in on_device if (size := len(arguments.contents[name]))
        }
        outputs = {
            places[name]: answer[name].tobytes() for name in spec.outputs if answer[name].size
        }
        told = pickle.dumps((inputs, outputs, answer.returned if spec.returns else None))
        call = super()._place(arguments)
        return Call((*call.arguments, Scalar(json.dumps(told.hex()))), call.sizes)


def passes_on_host(suite: Suite, sandbox: Sandbox, reference: Program) -> bool:
    """Whether every test passes such an answer. `reference` must still have its runner."""
    submission = Submission({"host.py": _SOURCE.format(entry=reference.spec.entry)}, "host.py")
    with virtual_session(sandbox, suite.exercise, submission) as session:
        program = _ToldProgram(session, reference)
        program.load(submission)
        outcomes = EarlyExitTester(suite, SEED, no_progress).run_tests(program, suite.cases)
    return all(outcome.passed for outcome in outcomes)


def check_replay(
    outcomes: Iterable[TestOutcome],
    host_passes: bool,
    host_work: str,
    harmless: Harmless,
    verification: Verification,
) -> set[ReplayCheck]:
    """Returns the checks that object, waived or not. `outcomes` are the reference's."""
    waived = {entry.check for entry in harmless.replay}
    tests: dict[str, dict[str, None]] = defaultdict(dict)
    for outcome in outcomes:
        if outcome.not_replayed:
            tests[outcome.not_replayed][outcome.case.name] = None
    for reason, names in tests.items() if "not-replayed" not in waived else ():
        message = f"{counted(len(names), 'test')} cannot be fully replayed: {reason}."
        is_the_references = reason in (scope.RAGGED_ON_HOST, scope.RETURNED_VALUE)
        lines = [_listed(list(names)), host_work * is_the_references, _REMEDIES[reason]]
        verification.add(
            "warning", message, "\n".join([*filter(None, lines), _waiver("not-replayed")])
        )
    if not host_passes:
        verification.add("ok", "The tests refuse an answer that is computed on the host.")
    elif "host-answer" not in waived:
        message = (
            "An answer that is computed on the host, beside an empty kernel, passes every test."
        )
        remedy = (
            "Draw inputs from rng. If the host is meant to compute, say host_may_compute: true."
        )
        verification.add("failure", message, f"{remedy}\n{_waiver('host-answer')}")
    objections: dict[ReplayCheck, object] = {"not-replayed": tests, "host-answer": host_passes}
    return {check for check, objects in objections.items() if objects}


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_NAMED]) + (", ..." if len(names) > _MAX_NAMED else "")


def _waiver(check: ReplayCheck) -> str:
    entry = f"replay: [{{check: {check}, reason: ...}}]"
    return f"If that is as it should be, add to {HARMLESS_FILE}:\n{entry}"
