def solve(step, x, out):
    pass  # TODO
