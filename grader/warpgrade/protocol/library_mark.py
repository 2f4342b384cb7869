"""How a runner tells the device that a module holds only a library's own kernels."""

LIBRARY_MARK = "warpgrade_library_module"
"""The name of a variable in such a module. Its kernels count as library routines."""
