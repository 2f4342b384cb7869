"""Compilers that `warpgrade install` fetches, each kept apart from the Python packages in use."""
