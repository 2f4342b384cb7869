"""Results made by hand, for pages that no small submission could produce."""

import dataclasses

import numpy as np

from warpgrade.findings import Finding, Place
from warpgrade.judge.harness.answer import Allowance, compare
from warpgrade.judge.harness.arguments import UNWRITTEN_BYTE
from warpgrade.protocol.ledger import Entry, Ledger, LineProfile, Profile, Request
from warpgrade.protocol.tracing import Action, Trace, Visit
from warpgrade.result import (
    BudgetResult,
    Device,
    Evidence,
    Part,
    Result,
    SpeedResult,
    TestResult,
)


def strided(space, stride, cost, width=4):
    return Request(space, width, tuple(lane * stride for lane in range(32)), cost)


def launch(start, end, stream=0, kernel="scale", lines=()):
    profile = Profile({}, tuple(lines), end - start, "DRAM bandwidth")
    return Entry(
        "launch", stream=stream, kernel=kernel, grid=(8, 2, 1), block=(128, 1, 1), profile=profile,
        modelled_start=start, modelled_end=end,
    )  # fmt: skip


def copy(kind, start, end, stream=0):
    return Entry(
        kind, stream=stream, size=2**20, pinned=True, modelled_start=start, modelled_end=end
    )


def mismatch_in(shape, wrong=np.s_[:0], unwritten=np.s_[:0], name="out"):
    actual = np.zeros(shape, np.float32)
    actual[wrong] = 1
    actual[unwritten] = np.frombuffer(UNWRITTEN_BYTE * 4, np.float32)[0]
    return compare(name, actual, np.zeros(shape, np.float32), Allowance())


def with_everything(text):
    """Has every part of the page, and `text` wherever a student or an exercise has a say."""
    lines = [
        LineProfile(Place(text, 1), {"global_sectors": 9e9}, 59e-6, strided("global", 4096, 32)),
        LineProfile(Place(text, 2), {"bank_conflicts": 31}, 2e-6, strided("shared", 128, 32)),
    ]
    entries = [launch(40e-6, 100e-6, 5, text, lines), copy("fill", 0, 9e-6)]
    entries += [copy("upload", 10e-6, 40e-6, 5), copy("upload", 40e-6, 70e-6, 9)]
    entries += [copy("copy", 100e-6, 110e-6, 9), copy("download", 100e-6, 130e-6, 5)]
    ledger = Ledger(tuple(entries), counters={"flops": 1e6, "dram_bytes": 4e6})
    finding = Finding(text, text, "error", text, 2, 1, None, text, text, text, 3)
    visit = Visit(Place(text, 2), (Action("load", text),), follows_gap=True)
    return Result(
        exercise=text, status="failed", score=70, max_score=100, correct=True, seed=7,
        sandbox="local", device=Device("virtual", text, text), versions={}, hashes={},
        tests=(TestResult("a", text, True, False, ""), TestResult("b", text, False, False, text)),
        findings=(
            finding, Finding(text, text), dataclasses.replace(finding, severity="advice", line=1),
        ),
        parts=(Part("correctness", 50, 50), Part("budgets", 0, 10), Part("speed", 20, 40)),
        budgets=(BudgetResult("sectors_per_request", 18, None, 4.5, False, 10, text),),
        speed=SpeedResult("modelled", 1.8, {"n": 9}, None),
        printed=text,
        _evidence=Evidence(
            title=text, main=text, hints=(text,), card="a100",
            sources={text: f"for x in y:  # {text}\n{text}\n", f"{text}.cu": text},
            ledger=ledger, trace=Trace(text, text, None, (visit, visit)),
            reference_ledger=Ledger((launch(0, 30e-6),), counters=ledger.counters),
            mismatch=mismatch_in((257, 130), np.s_[32:64, 64:], np.s_[200:], text),
        ),
    )  # fmt: skip
