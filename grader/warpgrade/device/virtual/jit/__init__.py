"""A small language, embedded in Python, in which the virtual GPU's hot code is written.

Running a function that uses these names emits LLVM IR rather than computing anything. Values may be
vectors, so one line handles all 32 lanes of a warp. Python's own `if` and `for` run while the code
is being emitted; `when`, `repeat` and `count` are the branches and loops of the emitted code.
"""
