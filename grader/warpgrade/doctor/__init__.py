"""`warpgrade doctor`: checks that this machine can grade, and says how to fix each problem."""
