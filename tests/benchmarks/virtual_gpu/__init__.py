"""How fast the virtual GPU runs some kernels, against three other ways to run them.

    python -m tests.benchmarks.virtual_gpu [--small] [--alone] [NAME...]

Everything runs on one core, and compiling is never timed. Exits 1 if a target is missed, except
with `--small`, whose sizes show only that the benchmark works.
"""
