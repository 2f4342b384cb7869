"""Route tokens to experts. README.md has the lesson."""

MOST_EXPERTS = 64


def choose(scores, picks, gates):
    # TODO: write a kernel that finds each token's best two, and launch it.
    pass


def group(picks, starts, lists):
    # TODO: count, scan and place, with a kernel for each.
    pass
