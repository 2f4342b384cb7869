"""`warpgrade verify`: checks that an exercise passes right answers and fails wrong ones.

`checks.py` runs the checks in order, and each adds its messages to a `Verification`.
"""
