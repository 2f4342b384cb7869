"""All that reaches into the internals of CuPy."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from warpgrade.runner.cupy_release import unusable_release
from warpgrade.runner.driver import Forwarder


@contextlib.contextmanager
def hooked(
    gpu: Forwarder, cache_folder: Path, on_host: Callable[[str], None] | None
) -> Iterator[None]:
    """Surrounds the import of `cupy`, which raises `ImportError` whatever goes wrong."""
    if reason := unusable_release():
        raise ImportError(reason, name="cupy")
    os.environ.update(
        CUPY_COMPILE_WITH_PTX="1",
        # CUB and cuTENSOR come compiled, with a CUDA runtime of their own.
        CUPY_ACCELERATORS="",
        # CuPy makes this folder as it is imported. Its cache is then replaced, so any will do.
        CUPY_CACHE_DIR=os.sep,
    )
    try:
        yield
        _install(gpu, cache_folder, on_host)
    except MemoryError:
        raise
    except Exception as error:
        raise ImportError(f"{type(error).__name__}: {error}", name="cupy") from error


def _install(gpu: Forwarder, cache_folder: Path, on_host: Callable[[str], None] | None) -> None:
    from warpgrade.runner.cupy_hooks import (
        builds,
        kernel_cache,
        libraries,
        pool,
        raw_arguments,
        routines,
    )

    kernel_cache.install(cache_folder)
    pool.install(gpu)
    builds.install(gpu)
    raw_arguments.install(gpu)
    libraries.install(gpu)
    routines.install(gpu, on_host)
