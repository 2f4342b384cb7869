import sys

TURNS = 1000


def serve(loops):
    """For each name that arrives, run that loop, and print its number of turns."""
    for name in sys.stdin:
        turn = loops[name.strip()]
        for number in range(TURNS):
            turn(number)
        print(TURNS, flush=True)
