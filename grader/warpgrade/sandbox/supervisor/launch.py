"""Receives the judge's configuration, forks the job and confines it."""

import contextlib
import json
import os
import runpy
import signal
import socket
from typing import NoReturn

from warpgrade.paths import PACKAGE
from warpgrade.protocol import Channel, ChannelClosed
from warpgrade.sandbox.confine.jail import Jail, jail_for
from warpgrade.sandbox.interface import SOCKETS_VARIABLE, Ending
from warpgrade.sandbox.messages import MAX_SOCKETS, SupervisorConfig, SupervisorFailure
from warpgrade.sandbox.supervisor.bytecode import BytecodeWriter, report_compiled_sources
from warpgrade.sandbox.supervisor.monitor import Monitor
from warpgrade.sandbox.supervisor.restart import restart_from
from warpgrade.sandbox.supervisor.usage import JobProcesses

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


def run_job(address: str) -> None:
    runpy.run_module(_launch(address), run_name="__main__", alter_sys=True)


def _launch(address: str) -> str:
    """Fork and supervise the job. Only the job's process returns, with the module to run."""
    control = _connect(address)
    descriptors = socket.recv_fds(control, 1, MAX_SOCKETS)[1]
    config: SupervisorConfig = Channel(control).receive(SupervisorConfig)
    jail = jail_for(config)
    signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
    try:
        jail.build()
        processes = JobProcesses()
        output, sources, failure = os.pipe(), os.pipe(), os.pipe()
        job = os.fork()
    except OSError as error:
        jail.remove()
        reason = f"The {config.sandbox} sandbox could not be set up: {error}"
        _report(control, SupervisorFailure(reason))
    if job:
        _close(output[1], sources[1], failure[1], *descriptors)
        bytecode = BytecodeWriter(sources[0], config.libraries)
        monitor = Monitor(job, processes, jail, control, output[0], bytecode)
        _supervise(monitor, jail, control, failure[0])

    control.close()
    _close(output[0], sources[0], failure[0])
    _enter(jail, output[1], failure[1])
    os.environ[SOCKETS_VARIABLE] = json.dumps(dict(zip(config.sockets, descriptors, strict=True)))
    if config.sandbox == "local":
        report_compiled_sources(sources[1])
    else:
        os.close(sources[1])
    if jail.package != PACKAGE:
        restart_from(jail.package, config.module, sources[1], descriptors)
    return config.module


def _supervise(monitor: Monitor, jail: Jail, control: socket.socket, failure: int) -> NoReturn:
    try:
        reason = os.read(failure, 4096).decode(errors="replace")
        report = SupervisorFailure(reason) if reason else monitor.until_ended(_ENDING_SIGNALS)
    finally:
        monitor.kill_all()
        jail.remove()
    _report(control, report)


def _connect(address: str) -> socket.socket:
    if address.isdigit():
        return socket.socket(fileno=int(address))
    control = socket.socket(socket.AF_UNIX)
    control.connect(address)
    return control


def _enter(jail: Jail, output: int, failure: int) -> None:
    """Confine this process. Errors go to the pipe `failure`, which closes before the job runs."""
    try:
        os.setpgid(0, 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        jail.enter()
    except Exception as error:
        os.write(failure, f"The sandbox could not confine its process: {error}".encode())
        os._exit(1)
    _close(output, failure)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING_SIGNALS)


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


def _report(control: socket.socket, report: Ending | SupervisorFailure) -> NoReturn:
    with contextlib.suppress(ChannelClosed, OSError):
        Channel(control).send(report)
    os._exit(0)
