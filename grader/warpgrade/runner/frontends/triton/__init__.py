"""The Triton frontend. Nothing outside this folder reaches into Triton's internals."""

import contextlib
import os
from collections.abc import Iterator

from warpgrade.runner.frontends import Hooks
from warpgrade.runner.frontends.python import load as load
from warpgrade.runner.frontends.torch import device_array as device_array
from warpgrade.runner.frontends.torch import finish_call as finish_call


@contextlib.contextmanager
def hooked(hooks: Hooks) -> Iterator[None]:
    """Install the hooks. Any failure becomes an `ImportError`."""
    # Programs written on a laptop switch the interpreter on, which checks next to nothing.
    interprets = os.environ.pop("TRITON_INTERPRET", None)
    try:
        yield
        _install(hooks)
    except MemoryError:
        raise
    except Exception as error:
        raise ImportError(f"{type(error).__name__}: {error}", name="triton") from error
    finally:
        if interprets is not None:
            os.environ["TRITON_INTERPRET"] = interprets


def _install(hooks: Hooks) -> None:
    from warpgrade.runner.frontends.triton import (
        block_pointers,
        block_sizes,
        builds,
        driver,
        launch_errors,
        timing,
    )

    builds.stop_at_ptx(hooks.gpu.code)
    block_pointers.restore_block_pointers()
    block_sizes.advise_on_huge_blocks(hooks.gpu)
    driver.activate(hooks.gpu)
    launch_errors.explain_launch_errors(hooks.gpu.code)
    timing.time_once(hooks.gpu)
    timing.tune_in_trials(hooks.gpu)


def prepare() -> None:
    # The submission's own import will fail too, and that failure is reported.
    with contextlib.suppress(ImportError):
        import torch  # noqa: F401
        import triton  # noqa: F401


def compile_sample() -> bytes:
    import torch  # noqa: F401 (every program needs it too)
    import triton  # noqa: F401 (first, since its import installs the hooks)

    from warpgrade.runner.frontends.triton.builds import compile_sine

    return compile_sine()
