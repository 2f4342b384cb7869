"""Advises on a block so large that Triton may take minutes to compile its kernel."""

import math
import re
from typing import Any

from triton.backends.nvidia.compiler import CUDABackend

from warpgrade.findings import finding_at
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.patching import wraps

_SHAPE = re.compile(r"tensor<((?:\d+x)+)")
_MAX_ELEMENTS_A_THREAD = 512
"""Twice what a thread's registers could hold."""


def advise_on_huge_blocks(gpu: Forwarder) -> None:
    @wraps(CUDABackend, "make_llir")
    def lower(
        original: Any, backend: Any, module: Any, metadata: Any, options: Any, *more: Any
    ) -> Any:
        found = sorted(set(_SHAPE.findall(module.str_nodebug())))
        shapes = [tuple(map(int, each.split("x")[:-1])) for each in found]
        shape, threads = max(shapes, key=math.prod, default=()), 32 * options.num_warps
        if (share := math.prod(shape) // threads) > _MAX_ELEMENTS_A_THREAD:
            message = (
                f"The kernel has a block of shape {shape}, which is {share:,} elements for each of "
                f"its {threads} threads. That is slow to run, and Triton may take minutes to "
                "compile it. Use smaller blocks, and more programs or a loop."
            )
            gpu.report(finding_at(gpu.code.running(), "invalid-launch", message, severity="advice"))
        return original(backend, module, metadata, options, *more)
