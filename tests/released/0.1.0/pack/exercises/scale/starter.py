def solve(factor, x, out):
    pass  # TODO
