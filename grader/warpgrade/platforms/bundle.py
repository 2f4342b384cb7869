"""`python -m warpgrade.platforms.bundle`, as the scripts of exported bundles call it."""

import sys

from warpgrade.export.bundle.job import main

if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
