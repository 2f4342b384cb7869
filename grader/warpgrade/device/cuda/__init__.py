"""The back end for a real card: a thin layer over CUDA's driver interface.

The judge imports `faults` and `lock`, so those two must not load `cuda.bindings`.
"""
