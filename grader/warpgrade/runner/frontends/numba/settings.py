"""Makes Numba believe in the forwarded driver, and go on believing."""

import os
from typing import Any

from numba.cuda import dispatcher
from numba.cuda.core import config
from numba.cuda.cudadrv import driver

from warpgrade.runner.patching import wraps


def install() -> None:
    _hold_off_the_simulator()
    config.reload_config()
    driver.driver.is_initialized = False
    driver.driver.initialization_error = None
    # `cache=True` would leave our PTX where a later run on a card takes it for a cubin.
    dispatcher.CUDADispatcher.enable_caching = lambda self: None


def _hold_off_the_simulator() -> None:
    """Programs written on a laptop often switch it on themselves, after we have imported Numba."""

    @wraps(config._EnvReloader, "update")
    def update(original: Any, *arguments: Any, **options: Any) -> None:
        os.environ["NUMBA_ENABLE_CUDASIM"] = "0"
        original(*arguments, **options)
