"""python -m tests.conformance [--all] [-k PATTERN] [MODULE...], or with --record alone"""

import argparse
import textwrap

from tests.conformance.suite import COURSE_MODULES, PASSING, all_modules, passing_names, run_modules

parser = argparse.ArgumentParser(description="Run numba-cuda's tests under `warpgrade run`.")
parser.add_argument("modules", nargs="*", help="such as atomics; by default, the course's 23")
parser.add_argument("--all", action="store_true", help="every module of numba.cuda.tests.cudapy")
parser.add_argument("-k", action="append", default=[], help="only tests with this in their name")
parser.add_argument("--jobs", type=int, help="modules at a time; by default, one for each core")
parser.add_argument("--record", action="store_true", help=f"rewrite {PASSING.name}")
options = parser.parse_args()
if options.record and (options.modules or options.all or options.k):
    parser.error("--record takes the course's modules, whole")

modules = options.modules or (all_modules() if options.all else COURSE_MODULES)
runs = []
for run in run_modules(modules, options.k, options.jobs):
    runs.append(run)
    print(f"{run.module}: {run.passed} of {len(run.verdicts)}", flush=True)
    for verdict in run.verdicts:
        if verdict.outcome != "passed":
            print(f"  {verdict.outcome} {verdict.test}: {textwrap.shorten(verdict.reason, 200)}")
    for finding in run.findings:
        message = textwrap.shorten(finding["message"], 160)
        print(f"  finding {finding['kind']} at line {finding['line']}: {message}")
passed = sorted(passing_names(runs))
print(f"{len(passed)} of {sum(len(run.verdicts) for run in runs)} passed")
if options.record:
    PASSING.write_text("".join(f"{name}\n" for name in passed))
