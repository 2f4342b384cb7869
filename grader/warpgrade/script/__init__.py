"""`warpgrade run`: the user's own script, unconfined in this process, with the device beside it."""
