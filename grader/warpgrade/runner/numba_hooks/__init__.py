"""All that reaches into the internals of numba-cuda."""

import contextlib
import os
from collections.abc import Iterator

from warpgrade.runner.driver import Forwarder

_SETTINGS = {
    "NUMBA_ENABLE_CUDASIM": "0",
    # A course's sizes are small on purpose.
    "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
    # Until the import is over, which keeps Numba from opening a real libcuda.
    "NUMBA_DISABLE_CUDA": "1",
}


@contextlib.contextmanager
def hooked(gpu: Forwarder) -> Iterator[None]:
    """Surrounds the import of `numba.cuda`."""
    import numba.core.config

    from warpgrade.runner.numba_hooks import numpy_names

    numpy_names.install()
    os.environ.update(_SETTINGS)
    numba.core.config.reload_config()
    try:
        yield
    finally:
        del os.environ["NUMBA_DISABLE_CUDA"]
    from warpgrade.runner.numba_hooks import (
        builds,
        compile_errors,
        launches,
        lines,
        markers,
        settings,
    )

    settings.install()
    lines.install(gpu.code)
    builds.install(gpu)
    markers.install(gpu.code)
    compile_errors.install(gpu.code)
    launches.install(gpu)
