"""Gives a runner one program after another, and collects the findings of each."""

import itertools

from warpgrade.advice import advise
from warpgrade.protocol import control
from warpgrade.protocol.runner import Call, Load

_NUMBERS = itertools.count()


def findings_of(runner, request, *, on_speed=False):
    runner.device.execute(control.ReadLedger())
    outcome = runner.ask(request)
    ledger = runner.device.execute(control.ReadLedger())
    return [*ledger.findings, *outcome.findings, *(advise(ledger.entries) if on_speed else ())]


def load(runner, source, suffix, parameters=()):
    name = f"mine{next(_NUMBERS)}{suffix}"
    names = tuple(name for _, name in parameters)
    return findings_of(runner, Load({name: source.encode()}, name, names, parameters))


def load_and_call(runner, source, suffix, *, on_speed=False):
    return load(runner, source, suffix) or findings_of(runner, Call(()), on_speed=on_speed)
