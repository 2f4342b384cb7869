"""`doctor --benchmark`: measures a matrix product on the CPU and the card, and copy speeds."""

from collections.abc import Iterator

from warpgrade.doctor.checks import Check, pip
from warpgrade.doctor.probes import ProbeFailure, run_probe
from warpgrade.doctor.probes.driver import Gpu
from warpgrade.doctor.probes.speed import Bandwidths, NoCublas, Rate, time_copies, time_matmul
from warpgrade.sandbox.gpu import card_lock

CPU_SIDE = 2048
CARD_SIDE, SMALL_CARD_SIDE = 8192, 4096
SMALL_CARD_BYTES = 4 * 2**30
COPY_MEBIBYTES = 256
"""Several times the size of any card's L2 cache."""
_TIMEOUT_FACTOR = 5


def run_benchmark(gpu: Gpu | None, series: int) -> Iterator[Check]:
    cpu = run_probe(time_matmul, "cpu", "float32", CPU_SIDE, timeout_factor=_TIMEOUT_FACTOR)
    yield _matmul("Matmul, CPU", f"float32, {CPU_SIDE} x {CPU_SIDE}, NumPy", cpu, None)
    if gpu is None:
        yield Check("Matmul, card", "note", "Not measured, nor copies: no card works.")
        return
    with card_lock():
        yield from _matmuls_on_card(gpu, series, cpu)
        yield from _copies(run_probe(time_copies, COPY_MEBIBYTES, timeout_factor=_TIMEOUT_FACTOR))


def _matmuls_on_card(gpu: Gpu, series: int, cpu: Rate | ProbeFailure) -> Iterator[Check]:
    side = CARD_SIDE if gpu.memory_bytes > SMALL_CARD_BYTES else SMALL_CARD_SIDE
    for dtype in ("float32", "float16"):
        rate = run_probe(time_matmul, "card", dtype, side, timeout_factor=_TIMEOUT_FACTOR)
        if isinstance(rate, ProbeFailure) and rate.code == NoCublas.__name__:
            wheel = "nvidia-cublas-cu12" if series == 12 else f"nvidia-cublas=={series}.*"
            yield Check("Matmul, card", "note", f"Not measured: {rate}.", pip("install", wheel))
            return
        method = f"{dtype}, {side} x {side}, cuBLAS"
        yield _matmul(f"Matmul, card, {dtype}", method, rate, cpu)


def _matmul(
    name: str, method: str, rate: Rate | ProbeFailure, cpu: Rate | ProbeFailure | None
) -> Check:
    if isinstance(rate, ProbeFailure):
        return _failure(name, rate)
    figures = [("tflops", rate.flops / 1e12)]
    detail = f"{rate.flops / 1e12:.3g} TFLOP/s"
    if isinstance(cpu, Rate):
        figures.append(("speed_up", rate.flops / cpu.flops))
        detail += f", {rate.flops / cpu.flops:,.1f} times the CPU's float32"
    return Check(name, "ok", f"{detail} ({method})", figures=tuple(figures))


def _copies(found: Bandwidths | ProbeFailure) -> Iterator[Check]:
    if isinstance(found, ProbeFailure):
        yield _failure("Copies", found)
        return
    ways = {
        "pageable": (found.pageable_up / 1e9, found.pageable_down / 1e9),
        "pinned": (found.pinned_up / 1e9, found.pinned_down / 1e9),
    }
    for memory, (up, down) in ways.items():
        detail = f"{up:.1f} GB/s to the card, {down:.1f} GB/s back"
        figures = (("to_card_gb_per_s", up), ("from_card_gb_per_s", down))
        yield Check(f"Copy, {memory}", "ok", detail, figures=figures)
    rate = found.on_device / 1e9
    detail = f"{rate:,.0f} GB/s copied, so {2 * rate:,.0f} GB/s read and written"
    yield Check("Copy, on the card", "ok", detail, figures=(("copied_gb_per_s", rate),))


def _failure(name: str, failure: ProbeFailure) -> Check:
    remedy = "nvidia-smi  # shows whether another program holds the card's memory"
    return Check(name, "problem", f"Not measured: {failure}.", "" if "CPU" in name else remedy)
