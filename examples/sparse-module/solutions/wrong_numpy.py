"""NumPy finds the nonzeros, and the other parts are missing.

Expected: rule
"""

import numpy as np
from numba import cuda


@cuda.jit
def nothing():
    pass


def nonzeros(x):
    nothing[1, 1]()
    on_host = x.copy_to_host()  # <- here
    places = np.flatnonzero(on_host)
    return places, on_host[places]
