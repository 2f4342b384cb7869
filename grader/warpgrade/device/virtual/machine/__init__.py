"""The interpreter's core: its state, and how lanes, warps and blocks are scheduled.

A kernel is an array of `Instruction`s. Each points to a handler, compiled once for all kernels,
that does its work on all 32 lanes as vectors and then jumps straight to the next handler. Rare
cases, such as a fault, call Python through `Machine.host`.
"""
