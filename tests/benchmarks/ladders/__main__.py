"""Prints each published step's gain beside the model's.

    python -m tests.benchmarks.ladders [LADDER...]

Exits 1 if a step is out of order or off by more than a factor of 2, unless that is a known miss.
"""

import argparse
import sys

from tests.benchmarks.ladders.published import LADDERS, row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ladders", nargs="*", metavar="LADDER", help=", ".join(LADDERS))
    names = parser.parse_args().ladders or LADDERS
    if unknown := set(names) - set(LADDERS):
        parser.error(f"there is no ladder {min(unknown)}; choose from {', '.join(LADDERS)}")
    print("| Ladder | Step | Published gain | Modelled gain | In order | Within 2 times |")
    print("|---|---|--:|--:|---|---|")
    met = True
    for ladder in map(LADDERS.get, names):
        for step in ladder.steps():
            print(row(ladder, step), flush=True)
            met &= step.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
