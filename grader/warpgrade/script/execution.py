"""Runs a script as `python SCRIPT` would, and gathers what went wrong."""

import builtins
import os
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

from warpgrade.advice import advise
from warpgrade.cache import prepare_folder
from warpgrade.findings import Finding, Place, finding_at
from warpgrade.paths import cache_folder
from warpgrade.protocol.commands import DeviceError
from warpgrade.protocol.control import Configure, DeviceChoice
from warpgrade.protocol.ledger import Entry
from warpgrade.runner import hooks
from warpgrade.runner.diagnosis import diagnose
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.frontends.availability import (
    failed_import,
    require_usable_languages,
    require_working_language,
)
from warpgrade.runner.student import StudentCode
from warpgrade.script.device import ScriptDevice, start_device


@dataclass(frozen=True)
class HostRoutine:
    """A library routine that ran on the host, so it has no launch and no profile."""

    name: str
    place: Place | None


@dataclass(frozen=True)
class Run:
    findings: tuple[Finding, ...]
    launches: tuple[Entry, ...]
    on_host: tuple[HostRoutine, ...]
    files: dict[str, str]
    """The path of each of the student's files, by the name that findings give it."""
    on_card: bool
    interrupted: bool

    @property
    def clean(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)


def run_script(
    script: Path, arguments: Sequence[str], choice: DeviceChoice, profile: bool, gpus: int = 1
) -> Run:
    """Run the script. Call this only once in a process, since the libraries stay hooked."""
    require_usable_languages([script.read_text(errors="replace")])
    prepare_folder(cache_folder(""))
    code = StudentCode()
    code.add(script, str(script))
    on_host: dict[HostRoutine, None] = {}
    with start_device(choice, Configure(checks=True, counters=profile), gpus) as device:
        gpu = hooks.install(
            device,
            code,
            cache_folder,
            on_host=lambda name: on_host.setdefault(HostRoutine(name, code.running())),
        )
        gpu.report, gpu.wants_checked_builds = device.add, not profile
        try:
            _collect_findings(gpu, device, _execute(script, arguments))
            interrupted = False
        except KeyboardInterrupt:
            interrupted = True
        finally:
            gpu.close()
    files = {name: path for path, name in code.files.items()}
    findings = (*device.findings, *(advise(device.entries) if profile else ()))
    launches = tuple(entry for entry in device.entries if entry.kind == "launch")
    return Run(findings, launches, tuple(on_host), files, device.on_card, interrupted)


def _execute(script: Path, arguments: Sequence[str]) -> BaseException | None:
    """Run the script as `__main__`, and return the exception that ended it, if any."""
    path = os.path.abspath(script)  # noqa: PTH100 (as `StudentCode` spells it)
    module = ModuleType("__main__")
    vars(module).update(__file__=path, __builtins__=builtins)
    sys.modules["__main__"] = module
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.resolve().parent))
    try:
        exec(compile(script.read_bytes(), path, "exec"), vars(module))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return None if isinstance(error, SystemExit) and error.code in (0, None) else error
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    return None


def _collect_findings(gpu: Forwarder, device: ScriptDevice, error: BaseException | None) -> None:
    if gpu.fatal_error:
        raise gpu.fatal_error
    require_working_language(failed_import(error))
    failure = diagnose(error, gpu) if error else None
    if not failure and (race := gpu.order.unawaited_download()):
        device.add(replace(race, severity="advice"))
    if device.used:
        try:
            gpu.synchronize()
        except DeviceError as late:
            failure = failure or finding_at(None, "exception", f"{late.code}: {late}")
        device.read_ledger()
    # After a fault on the device, a failed assertion or a CUDA error is only its symptom.
    if failure and (
        failure.kind == "compile-error" or all(f.severity != "error" for f in device.findings)
    ):
        device.add(failure)
