import submission

THREADS = 128


def solve(x, out):
    submission.pool[(x.size + THREADS - 1) // THREADS, THREADS](x, out)
