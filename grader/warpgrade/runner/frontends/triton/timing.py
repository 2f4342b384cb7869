"""Triton's benchmarks and its autotuner, which would launch a kernel thousands of times."""

from collections.abc import Callable, Sequence
from typing import Any

import triton
from triton.runtime import Autotuner

from warpgrade.findings import finding_at
from warpgrade.protocol import commands as cmd
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.patching import wraps

_RUNS_ON_A_CARD = 10
_SHORTEST_MILLISECONDS = 1e-6
"""A call that launches nothing takes no time, and programs divide by what they measure."""


def time_once(gpu: Forwarder) -> None:
    def do_bench(
        fn: Callable[[], object],
        warmup: float = 0,
        rep: float = 0,
        grad_to_none: Sequence[Any] | None = None,
        quantiles: Sequence[float] | None = None,
        return_mode: str = "mean",
    ) -> Any:
        fn()  # It may tune a kernel, or allocate.
        for tensor in grad_to_none or ():
            tensor.grad = None
        return triton.testing._summarize_statistics(_times(gpu, fn), quantiles, return_mode)

    @wraps(triton.testing, "do_bench")
    def plain(_: Any, *arguments: Any, **options: Any) -> Any:
        return do_bench(*arguments, **options)

    @wraps(triton.testing, "do_bench_cudagraph")
    def with_graph(_: Any, fn: Callable[[], object], *arguments: Any, **options: Any) -> Any:
        return do_bench(fn, 0, *arguments, **options)


def _times(gpu: Forwarder, call: Callable[[], object]) -> list[float]:
    """In milliseconds. A modelled time is the same on each run, so one is enough."""
    import torch

    times = []
    for _ in range(1 if gpu.info.kind == "virtual" else _RUNS_ON_A_CARD):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        call()
        end.record()
        end.synchronize()
        times.append(max(start.elapsed_time(end), _SHORTEST_MILLISECONDS))
    return times


def tune_in_trials(gpu: Forwarder) -> None:
    """Time each configuration in a trial, which costs the program nothing and is then undone."""

    @wraps(Autotuner, "__init__")
    def set_up(original: Any, tuner: Any, *arguments: Any, **options: Any) -> None:
        original(tuner, *arguments, **options)
        tuner.do_bench = _Bench(gpu, tuner)


class _Bench:
    def __init__(self, gpu: Forwarder, tuner: Any) -> None:
        self._gpu, self._tuner = gpu, tuner
        self._has_shown_update = False

    def __call__(self, call: Callable[[], object], quantiles: Sequence[float]) -> list[float]:
        gpu = self._gpu
        gpu.send(cmd.StartTrial())
        try:
            milliseconds = min(_times(gpu, call))
        finally:
            updated = gpu.send(cmd.EndTrial())
        if (name := self._unprotected(updated)) and not (self._has_shown_update or gpu.importing):
            # A card would not undo it. Once is enough to make the answer as wrong as there.
            self._has_shown_update = True
            self._advise(name)
            call()
        return [milliseconds] * len(quantiles)

    def _unprotected(self, updated: Sequence[str]) -> str | None:
        tuner = self._tuner
        has_hook = tuner.user_defined_pre_hook or tuner.user_defined_post_hook
        if has_hook or any(config.pre_hook for config in tuner.configs):
            return None
        protected = {*tuner.reset_to_zero, *tuner.restore_value}
        return next((name for name in updated if name not in protected), None)

    def _advise(self, name: str) -> None:
        message = (
            f"The kernel updates {name} in place, and the autotuner runs it on these same tensors "
            "for each configuration, so the first call makes the update many times. Pass "
            f'restore_value=["{name}"] to triton.autotune, or reset_to_zero if it starts as zeros.'
        )
        code = self._tuner.base_fn.__code__
        place = self._gpu.code.place(code.co_filename, code.co_firstlineno)
        launch, note = self._gpu.code.running(), "the autotuner runs here"
        more = {"severity": "advice", "other_note": note}
        self._gpu.report(finding_at(place, "invalid-launch", message, code.co_name, launch, **more))
