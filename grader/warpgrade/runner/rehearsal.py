"""What a spare runner does while it waits, so that the submission it gets finds it all loaded."""

import contextlib
import gc

from warpgrade.protocol.runner import Prepare


def rehearse(request: Prepare) -> None:
    """Nothing here may leave a trace on the device, or a verdict would depend on the spare."""
    if request.cupy:
        # The submission meets the same failure, and the judge hears of it then.
        with contextlib.suppress(ImportError):
            import cupy  # noqa: F401
    gc.collect()
    gc.freeze()
